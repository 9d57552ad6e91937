//! A bar chart of the figures that have a peer. Each figure has its own scale.

use crate::report::Figure;
use std::fmt::Write;

const PEERS: [(&str, &str); 3] =
    [("Rollcage", "#0b6bcb"), ("Deployment controller", "#8c959f"), ("OpenShift deployer", "#d9822b")];
const WIDTH: usize = 720;
const LONGEST_BAR: f64 = 600.0;

pub fn draw(figures: &[Figure]) -> String {
    let mut body = String::from(r#"<text x="16" y="24">Shorter is better</text>"#);
    let mut bar = |x: usize, y: usize, width: f64, colour: &str, label: &str| {
        let _ = write!(body, r#"<rect x="{x}" y="{y}" width="{width:.1}" height="12" fill="{colour}"/>"#);
        let _ = writeln!(body, r#"<text x="{:.1}" y="{}">{label}</text>"#, x as f64 + width + 6.0, y + 11);
    };
    for (x, (name, colour)) in [200, 310, 510].into_iter().zip(PEERS) {
        bar(x, 13, 12.0, colour, name);
    }
    let (mut y, mut titles) = (36, String::new());
    for figure in figures.iter().filter(|figure| figure.deployment_controller.is_some()) {
        let title = figure.measure.replace('&', "&amp;").replace('<', "&lt;");
        let _ = writeln!(titles, r#"<text x="16" y="{}" font-weight="bold">{title}</text>"#, y + 22);
        y += 28;
        let values = [Some(figure.rollcage), figure.deployment_controller, figure.openshift_deployer];
        let greatest = values.into_iter().flatten().fold(f64::MIN_POSITIVE, f64::max);
        for (value, (_, colour)) in values.into_iter().zip(PEERS) {
            let Some(value) = value else { continue };
            bar(16, y, (value / greatest * LONGEST_BAR).max(1.0), colour, &figure.show(value));
            y += 15;
        }
    }
    let size = format!(r#"width="{WIDTH}" height="{}""#, y + 16);
    format!(
        r##"<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12" fill="#1f2328">
<title>Rollcage beside its peers</title>
<rect {size} fill="#ffffff"/>
{body}{titles}</svg>
"##
    )
}
