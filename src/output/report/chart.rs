//! The geometry of charts. Places are percentages, so a chart fits any width while its text keeps its size.

use serde::Serialize;

use super::unit::Unit;
use super::view::Swatch;
use crate::stats::{Estimate, Scale, settle};

/// The colours of the palette in the style sheet. Series are numbered too, so that colour is never the only cue.
pub const COLOURS: usize = 7;
const MIDDLE: f64 = 50.0;
/// From this depth a shaded cell needs light text.
const DARK: f64 = 0.62;

#[derive(Debug, Clone, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Shape {
    Line { class: String, x: f64, y: f64, x2: f64, y2: f64 },
    Dot { class: String, x: f64, y: f64, radius: u8, tip: String },
    Bar { class: String, x: f64, width: f64, opacity: f64, tip: String },
    Text { class: String, x: f64, y: f64, text: String },
}

#[derive(Debug, Clone, Copy)]
pub struct Axis {
    pub scale: Scale,
    pub unit: Unit,
    step: f64,
    marks_zero: bool,
}

#[derive(Serialize)]
pub struct Plot {
    pub x_title: String,
    pub y_title: String,
    pub shapes: Vec<Shape>,
    #[serde(skip)]
    axes: [Axis; 2],
}

fn line(class: &str, [x, y]: [f64; 2], [x2, y2]: [f64; 2]) -> Shape {
    Shape::Line { class: class.to_owned(), x, y, x2, y2 }
}

fn text(class: &str, [x, y]: [f64; 2], text: String) -> Shape {
    Shape::Text { class: class.to_owned(), x, y, text }
}

fn dot(class: &str, [x, y]: [f64; 2], radius: u8, tip: String) -> Shape {
    Shape::Dot { class: class.to_owned(), x, y, radius, tip }
}

fn hundredths(number: f64) -> f64 {
    (number * 100.0).round() / 100.0
}

impl Axis {
    pub fn new(scale: Scale, unit: Unit) -> Self {
        let rough = settle((scale.max - scale.min) / 4.0);
        let power = 10f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 2.5, 5.0].into_iter().map(|it| it * power).find(|step| settle(*step) >= rough);
        Self { scale, unit, step: step.unwrap_or(10.0 * power), marks_zero: scale.min < 0.0 }
    }

    /// Holds the values, and ends on ticks.
    pub fn around(values: impl Iterator<Item = f64>, unit: Unit) -> Self {
        let (min, max) = values.fold((f64::MAX, f64::MIN), |(min, max), value| (min.min(value), max.max(value)));
        let step = Self::new(Scale { min, max: max.max(min + 1e-6) }, unit).step;
        let min = settle(min / step).floor() * step;
        Self {
            scale: Scale { min, max: (settle(max / step).ceil() * step).max(min + step) },
            unit,
            step,
            marks_zero: true,
        }
    }

    /// Cut to the ticks around the values, so that intervals are long enough to see.
    pub fn narrowed(self, values: impl Iterator<Item = f64> + Clone) -> Self {
        let min = self.ticks().filter(|tick| values.clone().all(|value| *tick < value)).fold(self.scale.min, f64::max);
        let max = self.ticks().filter(|tick| values.clone().all(|value| *tick > value)).fold(self.scale.max, f64::min);
        if min < max { Self::new(Scale { min, max }, self.unit) } else { self }
    }

    /// Whole numbers from `first` to `last`, with room on both sides.
    pub fn counting(first: u32, last: u32) -> Self {
        let scale = Scale { min: f64::from(first) - 0.5, max: f64::from(last) + 0.5 };
        Self { scale, unit: Unit::Plain, step: ((scale.max - scale.min) / 10.0).ceil(), marks_zero: false }
    }

    fn place(self, value: f64) -> f64 {
        hundredths(100.0 * self.scale.to_share(value).clamp(0.0, 1.0))
    }

    fn ticks(self) -> impl Iterator<Item = f64> {
        let first = settle(self.scale.min / self.step).ceil();
        (0..12)
            .map(move |at| settle((first + f64::from(at)) * self.step))
            .filter(move |tick| *tick <= settle(self.scale.max))
    }

    pub fn labels(self) -> Vec<Shape> {
        self.ticks().map(|tick| text("tick", [self.place(tick), MIDDLE], self.unit.tick(tick))).collect()
    }

    /// A value with its interval, on this axis's grid.
    pub fn interval(self, estimate: &Estimate, class: &str) -> Vec<Shape> {
        let grid = |tick: f64| {
            let class = if tick == 0.0 && self.marks_zero { "zero" } else { "grid" };
            line(class, [self.place(tick), 0.0], [self.place(tick), 100.0])
        };
        let at = |value: f64| [self.place(value), MIDDLE];
        let range = estimate.ci.map(|[low, high]| line(&format!("range {class}"), at(low), at(high)));
        let value = estimate.value.map(|value| dot(class, at(value), 4, String::new()));
        self.ticks().map(grid).chain(range).chain(value).collect()
    }

    pub fn rule(self, value: f64) -> Shape {
        line("zero", [self.place(value), 0.0], [self.place(value), 100.0])
    }

    /// A ring, for a figure that the value would fall to.
    pub fn ring(self, value: f64) -> Shape {
        dot("ring", [self.place(value), MIDDLE], 4, String::new())
    }
}

pub fn heat(depth: f64, label: String) -> Vec<Shape> {
    // Light enough at its deepest for the usual colour of text.
    let depth = 0.5 * depth.clamp(0.0, 1.0);
    segment("shade", 0.0, 100.0, depth, label, String::new())
}

fn segment(class: &str, x: f64, width: f64, depth: f64, label: String, tip: String) -> Vec<Shape> {
    let bar = Shape::Bar {
        class: class.to_owned(),
        x: hundredths(x),
        width: hundredths(width),
        opacity: hundredths(0.1 + 0.9 * depth),
        tip,
    };
    let tone = if depth > DARK && class == "shade" { "on-dark" } else { "on-light" };
    std::iter::once(bar)
        .chain((!label.is_empty()).then(|| text(tone, [hundredths(x + width / 2.0), MIDDLE], label)))
        .collect()
}

/// A part of a stacked bar: a level with its depth of colour, or with none, the unscored items.
pub struct Part {
    pub label: String,
    pub depth: Option<f64>,
}

impl Part {
    fn shapes(&self, x: f64, width: f64, label: String, tip: String) -> Vec<Shape> {
        segment(if self.depth.is_some() { "shade" } else { "gap" }, x, width, self.depth.unwrap_or(1.0), label, tip)
    }

    pub fn swatch(&self) -> Swatch {
        Swatch { label: self.label.clone(), shapes: self.shapes(0.0, 100.0, String::new(), String::new()) }
    }
}

pub fn stack(parts: &[Part], counts: &[usize]) -> Vec<Shape> {
    let (total, mut x) = (counts.iter().sum::<usize>() as f64, 0.0);
    let part = |(part, &count): (&Part, &usize)| {
        let width = 100.0 * count as f64 / total;
        let label = Some(count.to_string()).filter(|label| width >= 2.0 + 3.5 * label.len() as f64).unwrap_or_default();
        x += width;
        part.shapes(x - width, width, label, format!("{}: {count}", part.label))
    };
    parts.iter().zip(counts).filter(|(_, count)| **count > 0).flat_map(part).collect()
}

impl Plot {
    pub fn new((x, x_title): (Axis, String), (y, y_title): (Axis, String)) -> Self {
        let columns = x.ticks().flat_map(|tick| {
            let at = x.place(tick);
            [line("grid", [at, 0.0], [at, 100.0]), text("tick below", [at, 100.0], x.unit.tick(tick))]
        });
        let rows = y.ticks().flat_map(|tick| {
            let at = hundredths(100.0 - y.place(tick));
            [line("grid", [0.0, at], [100.0, at]), text("tick beside", [0.0, at], y.unit.tick(tick))]
        });
        Self { x_title, y_title, shapes: columns.chain(rows).collect(), axes: [x, y] }
    }

    fn at(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        [self.axes[0].place(x), hundredths(100.0 - self.axes[1].place(y))]
    }

    pub fn line(&mut self, class: &str, from: [f64; 2], to: [f64; 2]) {
        self.shapes.push(line(class, self.at(from), self.at(to)));
    }

    pub fn whisker(&mut self, series: usize, x: f64, estimate: &Estimate) {
        estimate
            .ci
            .into_iter()
            .for_each(|[low, high]| self.line(&format!("whisker {}", colour(series)), [x, low], [x, high]));
    }

    pub fn point(&mut self, series: usize, place: [f64; 2], tip: String) {
        self.shapes.extend(badge(series, self.at(place), tip));
    }
}

pub fn colour(series: usize) -> String {
    format!("c{}", series % COLOURS)
}

fn badge(series: usize, place: [f64; 2], tip: String) -> [Shape; 2] {
    let colour = colour(series);
    [
        dot(&format!("badge {colour}"), place, 8, tip),
        text(&format!("badge-number on-{colour}"), place, (series + 1).to_string()),
    ]
}

pub fn legend(names: impl Iterator<Item = impl Into<String>>) -> Vec<Swatch> {
    let swatch =
        |(series, label): (usize, String)| Swatch { label, shapes: badge(series, [MIDDLE; 2], String::new()).into() };
    names.map(Into::into).enumerate().map(swatch).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_cover_the_values() {
        let ticks = |axis: Axis| axis.ticks().collect::<Vec<_>>();
        assert_eq!(ticks(Axis::new(Scale { min: 1.0, max: 5.0 }, Unit::Plain)), [1.0, 2.0, 3.0, 4.0, 5.0]);
        assert_eq!(ticks(Axis::new(Scale::SHARE, Unit::Percent)), [0.0, 0.25, 0.5, 0.75, 1.0]);
        assert_eq!(ticks(Axis::around([-0.13, 0.52].into_iter(), Unit::Plain)), [-0.2, 0.0, 0.2, 0.4, 0.6]);
        assert_eq!(Axis::around([0.0].into_iter(), Unit::Plain).place(0.0), 0.0);
    }
}
