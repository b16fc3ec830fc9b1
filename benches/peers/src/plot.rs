//! Draws bar charts side by side in one SVG image. The `all` command uses it for `docs/performance.svg`.

use std::fmt::Write;

/// The size of one chart, in the image's units.
const PANEL_WIDTH: f64 = 440.0;
const PANEL_HEIGHT: f64 = 250.0;
/// The space to the left of the bars, to their right, and below them.
const MARGIN: f64 = 30.0;
const MAX_BAR_HEIGHT: f64 = PANEL_HEIGHT - 90.0;
const MAX_BAR_WIDTH: f64 = 56.0;

/// One bar chart.
pub struct Panel {
    pub title: &'static str,
    /// Each bar's label and value.
    pub bars: Vec<(String, f64)>,
}

/// Returns the text of an SVG image that has `panels` in rows of two.
pub fn svg(panels: &[Panel]) -> String {
    let width = 2.0 * PANEL_WIDTH;
    let height = panels.len().div_ceil(2) as f64 * PANEL_HEIGHT;
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {width} {height}' font-family='sans-serif' font-size='12' \
         text-anchor='middle' fill='#222'>\n<rect width='100%' height='100%' fill='white'/>\n"
    );
    for (index, panel) in panels.iter().enumerate() {
        let left = (index % 2) as f64 * PANEL_WIDTH;
        let top = (index / 2) as f64 * PANEL_HEIGHT;
        draw_panel(&mut svg, panel, left, top).expect("writing to a string cannot fail");
    }
    svg + "</svg>\n"
}

/// Appends `panel` to `svg`, with the panel's top left corner at `left` and `top`. The tallest bar fills the panel.
fn draw_panel(svg: &mut String, panel: &Panel, left: f64, top: f64) -> std::fmt::Result {
    let Panel { title, bars } = panel;
    let title_x = left + PANEL_WIDTH / 2.0;
    writeln!(svg, "<text x='{title_x}' y='{}' font-size='13' font-weight='bold'>{title}</text>", top + 24.0)?;

    let max_value = bars.iter().map(|&(_, value)| value).fold(f64::MIN_POSITIVE, f64::max);
    let spacing = (PANEL_WIDTH - 2.0 * MARGIN) / bars.len() as f64;
    let width = (spacing * 0.6).min(MAX_BAR_WIDTH);
    let bottom = top + PANEL_HEIGHT - MARGIN;
    for (index, (label, value)) in bars.iter().enumerate() {
        let centre = left + MARGIN + spacing * (index as f64 + 0.5);
        let height = value / max_value * MAX_BAR_HEIGHT;
        let x = centre - width / 2.0;
        let y = bottom - height;
        writeln!(svg, "<rect x='{x:.1}' y='{y:.1}' width='{width:.1}' height='{height:.1}' fill='#3572b0'/>")?;
        write!(svg, "<text x='{centre:.1}' y='{:.1}'>{value:.1}</text>", y - 5.0)?;
        writeln!(svg, "<text x='{centre:.1}' y='{}'>{label}</text>", bottom + 17.0)?;
    }
    Ok(())
}
