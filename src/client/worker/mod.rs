//! A worker: takes from the queue the calls of the models in its own config, and sends each as a local run would.

mod one_call;
mod serving;

pub use serving::Worker;
