//! The world's times as a bar chart.

use crate::peers::Role;
use crate::states::Row;

const LABELS: f64 = 190.0;
const BARS: f64 = 230.0;
const PANEL: f64 = 290.0;

pub fn draw(rows: &[Row]) -> String {
    let height = 80 + 26 * rows.len();
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='780' height='{height}' \
         font-family='sans-serif' font-size='13' fill='#222'>\n\
         <rect width='100%' height='100%' fill='white'/>\n\
         <text x='{LABELS}' y='{}' fill='#666'>100,000 entities, in milliseconds. \
         Pale bars match fields by position, not by name.</text>\n",
        height - 14
    );
    let times = |row: &Row| [row.save, row.load];
    let longest = rows.iter().flat_map(times).fold(0.0, f64::max);
    let left = |panel: usize| LABELS + PANEL * panel as f64;
    for (panel, title) in ["Durable save", "Load"].into_iter().enumerate() {
        svg += &format!(
            "<text x='{}' y='26' font-weight='bold'>{title}</text>\n",
            left(panel)
        );
    }
    for (index, row) in rows.iter().enumerate() {
        let (top, line) = (40 + 26 * index, 54 + 26 * index);
        let colour = match row.role {
            None => "#1b7f5c",
            Some(Role::Named) => "#6b7a90",
            Some(Role::Positional) => "#c9d0da",
        };
        let (x, name) = (LABELS - 10.0, row.name);
        svg += &format!("<text x='{x}' y='{line}' text-anchor='end'>{name}</text>\n");
        for (panel, time) in times(row).into_iter().enumerate() {
            let (x, width) = (left(panel), BARS * time / longest);
            svg += &format!(
                "<rect x='{x}' y='{top}' width='{width:.1}' height='18' fill='{colour}'/>\
                 <text x='{:.1}' y='{line}'>{time:.0}</text>\n",
                x + width + 6.0
            );
        }
    }
    svg + "</svg>\n"
}
