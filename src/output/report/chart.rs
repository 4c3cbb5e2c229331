//! The geometry of charts. Places are percentages, so a chart fits any width while its text keeps its size.

use serde::Serialize;

use super::figures::{FigureUnit, to_hundredths};
use super::model_colours::Series;
use crate::stats::{Estimate, Scale, settle};

// These are classes of the style sheet.
pub const FIRST_COLOUR: &str = "c0";
pub const SECOND_COLOUR: &str = "c1";
pub const THIRD_COLOUR: &str = "c2";
pub const FAINT: &str = "faint";
const SHADE: &str = "shade";
const GAP: &str = "gap";

const MIDDLE: f64 = 50.0;
const WHOLE: f64 = 100.0;
const DOT_RADIUS: u8 = 4;
const BADGE_RADIUS: u8 = 8;

/// Beyond this depth a shaded cell needs light text.
const DARK: f64 = 0.62;
/// A heat cell gets no deeper than this, so that the usual colour of text can be read on it.
const DEEPEST_HEAT: f64 = 0.5;
const LOWEST_OPACITY: f64 = 0.1;
const OPACITY_RANGE: f64 = 0.9;
/// A part of a stacked bar shows its count if it has this much width for a margin and for each digit.
const LABEL_MARGIN: f64 = 2.0;
const DIGIT_WIDTH: f64 = 3.5;

/// An axis aims at this many steps. A step is a power of ten, times one of the round factors.
const STEPS_WANTED: f64 = 4.0;
const ROUND_FACTORS: [f64; 4] = [1.0, 2.0, 2.5, 5.0];
const MOST_COUNTING_STEPS: f64 = 10.0;
const MOST_TICKS: u32 = 12;
const NARROWEST_SCALE: f64 = 1e-6;

#[derive(Debug, Clone, Serialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Shape {
    Line { class: String, x: f64, y: f64, x2: f64, y2: f64 },
    Dot { class: String, x: f64, y: f64, radius: u8, tip: String },
    Bar { class: String, x: f64, width: f64, opacity: f64, tip: String },
    Text { class: String, x: f64, y: f64, text: String },
}

/// One entry of a legend.
#[derive(Serialize)]
pub struct Swatch {
    label: String,
    shapes: Vec<Shape>,
}

#[derive(Debug, Clone, Copy)]
pub struct Axis {
    pub scale: Scale,
    pub unit: FigureUnit,
    step: f64,
    marks_zero: bool,
}

#[derive(Serialize)]
pub struct Plot {
    x_title: String,
    y_title: String,
    shapes: Vec<Shape>,
    #[serde(skip)]
    x_axis: Axis,
    #[serde(skip)]
    y_axis: Axis,
}

fn line(class: &str, [x, y]: [f64; 2], [x2, y2]: [f64; 2]) -> Shape {
    Shape::Line { class: class.to_owned(), x, y, x2, y2 }
}

fn vertical_line(class: &str, x: f64) -> Shape {
    line(class, [x, 0.0], [x, WHOLE])
}

fn text(class: &str, [x, y]: [f64; 2], text: String) -> Shape {
    Shape::Text { class: class.to_owned(), x, y, text }
}

fn dot(class: &str, x: f64) -> Shape {
    Shape::Dot { class: class.to_owned(), x, y: MIDDLE, radius: DOT_RADIUS, tip: String::new() }
}

/// Gives the lowest and the highest value. Without values its `min` is above its `max`.
pub fn extent(values: impl IntoIterator<Item = f64>) -> Scale {
    let mut extent = Scale { min: f64::MAX, max: f64::MIN };
    for value in values {
        extent.min = extent.min.min(value);
        extent.max = extent.max.max(value);
    }
    extent
}

fn round_step(scale: Scale) -> f64 {
    let rough = settle((scale.max - scale.min) / STEPS_WANTED);
    let power = 10f64.powf(rough.log10().floor());
    let mut steps = ROUND_FACTORS.into_iter().map(|factor| factor * power);
    steps.find(|step| settle(*step) >= rough).unwrap_or(10.0 * power)
}

impl Axis {
    pub fn new(scale: Scale, unit: FigureUnit) -> Self {
        Self { scale, unit, step: round_step(scale), marks_zero: scale.min < 0.0 }
    }

    pub fn of_shares() -> Self {
        Self::new(Scale::SHARE, FigureUnit::Percent)
    }

    /// Makes an axis that holds the values, and ends on ticks.
    pub fn around(values: impl IntoIterator<Item = f64>, unit: FigureUnit) -> Self {
        let Scale { min: lowest, max: highest } = extent(values);
        let step = round_step(Scale { min: lowest, max: highest.max(lowest + NARROWEST_SCALE) });
        let min = settle(lowest / step).floor() * step;
        let max = settle(highest / step).ceil() * step;
        Self { scale: Scale { min, max: max.max(min + step) }, unit, step, marks_zero: true }
    }

    /// Cuts the axis to the ticks around the values, so that intervals are long enough to see.
    pub fn narrowed(self, values: &[f64]) -> Self {
        let mut scale = self.scale;
        for tick in self.ticks() {
            if values.iter().all(|&value| tick < value) {
                scale.min = scale.min.max(tick);
            }
            if values.iter().all(|&value| tick > value) {
                scale.max = scale.max.min(tick);
            }
        }
        if scale.min < scale.max { Self::new(scale, self.unit) } else { self }
    }

    /// Makes an axis of the whole numbers from `first` to `last`, with room on both sides.
    pub fn counting(first: u32, last: u32) -> Self {
        let scale = Scale { min: f64::from(first) - 0.5, max: f64::from(last) + 0.5 };
        let step = ((scale.max - scale.min) / MOST_COUNTING_STEPS).ceil();
        Self { scale, unit: FigureUnit::Plain, step, marks_zero: false }
    }

    fn place(self, value: f64) -> f64 {
        to_hundredths(WHOLE * self.scale.to_share(value).clamp(0.0, 1.0))
    }

    /// A drawing counts its height from the top.
    fn place_upwards(self, value: f64) -> f64 {
        to_hundredths(WHOLE - self.place(value))
    }

    fn ticks(self) -> impl Iterator<Item = f64> {
        let first = settle(self.scale.min / self.step).ceil();
        let ticks = (0..MOST_TICKS).map(move |number| settle((first + f64::from(number)) * self.step));
        ticks.filter(move |tick| *tick <= settle(self.scale.max))
    }

    pub fn labels(self) -> Vec<Shape> {
        self.ticks().map(|tick| text("tick", [self.place(tick), MIDDLE], self.unit.tick(tick))).collect()
    }

    /// Draws a value with its interval, on this axis's grid.
    pub fn interval(self, estimate: &Estimate, colour: &str) -> Vec<Shape> {
        let mut shapes = Vec::new();
        for tick in self.ticks() {
            let class = if tick == 0.0 && self.marks_zero { "zero" } else { "grid" };
            shapes.push(vertical_line(class, self.place(tick)));
        }
        if let Some([low, high]) = estimate.ci {
            shapes.push(line(&format!("range {colour}"), [self.place(low), MIDDLE], [self.place(high), MIDDLE]));
        }
        if let Some(value) = estimate.value {
            shapes.push(dot(colour, self.place(value)));
        }
        shapes
    }

    pub fn rule(self, value: f64) -> Shape {
        vertical_line("zero", self.place(value))
    }

    /// A ring marks a figure that the value would fall to.
    pub fn ring(self, value: f64, colour: &str) -> Shape {
        dot(&format!("ring {colour}"), self.place(value))
    }
}

/// A stretch of a bar, across the whole height of its cell.
struct BarSegment {
    class: &'static str,
    start: f64,
    width: f64,
    depth: f64,
}

impl BarSegment {
    fn shapes(self, label: String, tip: String) -> Vec<Shape> {
        let mut shapes = vec![Shape::Bar {
            class: self.class.to_owned(),
            x: to_hundredths(self.start),
            width: to_hundredths(self.width),
            opacity: to_hundredths(LOWEST_OPACITY + OPACITY_RANGE * self.depth),
            tip,
        }];
        if !label.is_empty() {
            let tone = if self.class == SHADE && self.depth > DARK { "on-dark" } else { "on-light" };
            shapes.push(text(tone, [to_hundredths(self.start + self.width / 2.0), MIDDLE], label));
        }
        shapes
    }
}

pub fn heat(depth: f64, label: String) -> Vec<Shape> {
    let depth = DEEPEST_HEAT * depth.clamp(0.0, 1.0);
    BarSegment { class: SHADE, start: 0.0, width: WHOLE, depth }.shapes(label, String::new())
}

/// A part of a stacked bar.
pub struct StackPart {
    pub label: String,
    /// A level has a depth of colour. The unscored items have none.
    pub depth: Option<f64>,
}

impl StackPart {
    fn segment(&self, start: f64, width: f64) -> BarSegment {
        match self.depth {
            Some(depth) => BarSegment { class: SHADE, start, width, depth },
            None => BarSegment { class: GAP, start, width, depth: 1.0 },
        }
    }

    pub fn swatch(&self) -> Swatch {
        Swatch { label: self.label.clone(), shapes: self.segment(0.0, WHOLE).shapes(String::new(), String::new()) }
    }
}

pub fn stack(parts: &[StackPart], counts: &[usize]) -> Vec<Shape> {
    let total: usize = counts.iter().sum();
    let mut shapes = Vec::new();
    let mut end = 0.0;
    for (part, &count) in parts.iter().zip(counts) {
        if count == 0 {
            continue;
        }
        let width = WHOLE * count as f64 / total as f64;
        end += width;
        let mut label = count.to_string();
        if width < LABEL_MARGIN + DIGIT_WIDTH * label.len() as f64 {
            label.clear();
        }
        shapes.extend(part.segment(end - width, width).shapes(label, format!("{}: {count}", part.label)));
    }
    shapes
}

impl Plot {
    pub fn new(x_axis: Axis, x_title: String, y_axis: Axis, y_title: String) -> Self {
        let mut plot = Self::without_x_ticks(x_axis, x_title, y_axis, y_title);
        for tick in x_axis.ticks() {
            plot.x_tick(tick, x_axis.unit.tick(tick));
        }
        plot
    }

    pub fn without_x_ticks(x_axis: Axis, x_title: String, y_axis: Axis, y_title: String) -> Self {
        let mut shapes = Vec::new();
        for tick in y_axis.ticks() {
            let y = y_axis.place_upwards(tick);
            shapes.push(line("grid", [0.0, y], [WHOLE, y]));
            shapes.push(text("tick beside", [0.0, y], y_axis.unit.tick(tick)));
        }
        Self { x_title, y_title, shapes, x_axis, y_axis }
    }

    pub fn x_tick(&mut self, value: f64, label: String) {
        let x = self.x_axis.place(value);
        self.shapes.extend([vertical_line("grid", x), text("tick below", [x, WHOLE], label)]);
    }

    /// Writes a second line under a tick.
    pub fn under_x_tick(&mut self, value: f64, label: String) {
        self.shapes.push(text("tick further-below", [self.x_axis.place(value), WHOLE], label));
    }

    /// Parts the plot with an upright line, which has its label on top.
    pub fn divide(&mut self, value: f64, label: String) {
        let x = self.x_axis.place(value);
        self.shapes.extend([vertical_line("divide", x), text("above", [x, 0.0], label)]);
    }

    pub fn dot(&mut self, class: &str, values: [f64; 2], tip: String) {
        let [x, y] = self.place(values);
        self.shapes.push(Shape::Dot { class: class.to_owned(), x, y, radius: DOT_RADIUS, tip });
    }

    fn place(&self, [x, y]: [f64; 2]) -> [f64; 2] {
        [self.x_axis.place(x), self.y_axis.place_upwards(y)]
    }

    pub fn line(&mut self, class: &str, from: [f64; 2], to: [f64; 2]) {
        self.shapes.push(line(class, self.place(from), self.place(to)));
    }

    pub fn path(&mut self, series: Series, from: [f64; 2], to: [f64; 2]) {
        self.line(&format!("path {}", series.colour()), from, to);
    }

    pub fn whisker(&mut self, series: Series, x: f64, estimate: &Estimate) {
        if let Some([low, high]) = estimate.ci {
            self.line(&format!("whisker {}", series.colour()), [x, low], [x, high]);
        }
    }

    pub fn point(&mut self, series: Series, values: [f64; 2], tip: String) {
        self.shapes.extend(badge(series, self.place(values), tip));
    }
}

fn badge(series: Series, [x, y]: [f64; 2], tip: String) -> Vec<Shape> {
    let colour = series.colour();
    vec![
        Shape::Dot { class: format!("badge {colour}"), x, y, radius: BADGE_RADIUS, tip },
        text(&format!("badge-number on-{colour}"), [x, y], series.letter()),
    ]
}

pub fn legend<'a>(models: impl Iterator<Item = (&'a String, Series)>) -> Vec<Swatch> {
    let mut swatches = Vec::new();
    for (name, series) in models {
        swatches.push(Swatch { label: name.clone(), shapes: badge(series, [MIDDLE, MIDDLE], String::new()) });
    }
    swatches
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ticks(axis: Axis) -> Vec<f64> {
        axis.ticks().collect()
    }

    #[test]
    fn ticks_are_round_and_cover_the_values() {
        assert_eq!(ticks(Axis::new(Scale { min: 1.0, max: 5.0 }, FigureUnit::Plain)), [1.0, 2.0, 3.0, 4.0, 5.0]);
        assert_eq!(ticks(Axis::of_shares()), [0.0, 0.25, 0.5, 0.75, 1.0]);
        assert_eq!(ticks(Axis::around([-0.13, 0.52], FigureUnit::Plain)), [-0.2, 0.0, 0.2, 0.4, 0.6]);
        assert_eq!(Axis::around([0.0], FigureUnit::Plain).place(0.0), 0.0);
    }
}
