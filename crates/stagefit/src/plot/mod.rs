//! Plots as SVG. Each command's figure is a few [`Panel`](panel::Panel)s on one page.

mod compare;
mod fit;
mod groups;
mod panel;
mod select;
mod thin;

use plotters::coord::Shift;
use plotters::prelude::*;

pub use compare::comparison;
pub use fit::{Curve, fit};
pub use groups::{MOST_PANELS, groups};
pub use select::{Trial, selection};

use crate::error::Result;
use crate::text::printable;

/// Coordinates are whole numbers, so a page is drawn this much larger than it is shown.
const ZOOM: u32 = 3;
const WIDTH: u32 = 960;

// Okabe and Ito's colours, which stay distinct to colour-blind readers.
const INK: RGBColor = RGBColor(40, 40, 40);
const GREY: RGBColor = RGBColor(150, 150, 150);
const BLUE: RGBColor = RGBColor(0, 114, 178);
const ORANGE: RGBColor = RGBColor(230, 159, 0);
const VERMILION: RGBColor = RGBColor(213, 94, 0);
const COLOURS: [RGBColor; 7] = [
    BLUE,
    VERMILION,
    RGBColor(0, 158, 115),
    RGBColor(204, 121, 167),
    ORANGE,
    RGBColor(86, 180, 233),
    INK,
];

type Drawn<T = ()> = std::result::Result<T, DrawingAreaErrorKind<std::io::Error>>;
type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

/// A page `height` pixels high below its title, on which `draw` puts the panels.
fn page(title: &str, height: u32, draw: impl FnOnce(&Area) -> Drawn) -> Result<String> {
    const TITLE: u32 = 34;
    let (mut svg, height) = (String::new(), height + TITLE);
    let fill = |svg| {
        let root = SVGBackend::with_string(svg, (ZOOM * WIDTH, ZOOM * height)).into_drawing_area();
        root.fill(&WHITE)?;
        let (head, body) = root.split_vertically(ZOOM * TITLE);
        head.draw_text(&label(title, 100), &font(19), (14 * ZOOM as i32, 12 * ZOOM as i32))?;
        draw(&body)?;
        root.present()
    };
    fill(&mut svg).map_err(std::io::Error::other)?;
    let size = |zoom| format!(r#"width="{}" height="{}""#, zoom * WIDTH, zoom * height);
    Ok(svg.replacen(&size(ZOOM), &size(1), 1))
}

fn font(size: u32) -> TextStyle<'static> {
    ("sans-serif", ZOOM * size).into_font().color(&INK)
}

/// Users' text on one line of at most `length` characters, without those that XML forbids.
fn label(text: &str, length: usize) -> String {
    let text = printable(&text.replace('\n', "; ")).replace(['\u{fffe}', '\u{ffff}'], "");
    match text.char_indices().nth(length) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text,
    }
}
