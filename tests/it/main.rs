//! Drives the real binary against a model server on loopback.

mod agreeing;
mod caching;
mod commands;
mod comparing;
mod conversation;
mod endpoints;
mod exams;
mod fetching;
mod inputs;
mod judging;
mod limits;
mod money;
mod project;
mod real_browser;
mod real_data;
mod real_exams;
mod real_ratings;
mod real_server;
mod real_suites;
mod reporting;
mod resuming;
mod server;
mod suites;
