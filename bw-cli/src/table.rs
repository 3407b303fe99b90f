//! Rows of text in aligned columns.

use anyhow::Result;
use unicode_width::UnicodeWidthStr;

use crate::terminal::{Output, printable};

/// A longer cell pushes the rest of its own row to the right, and not every other row's.
const MAX_COLUMN_WIDTH: usize = 48;

/// A heading and rows of `N` cells.
pub(crate) struct Table<const N: usize>(Vec<[String; N]>);

impl<const N: usize> Table<N> {
    pub(crate) fn new(heading: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> Self {
        let rows = rows.into_iter().map(|row| row.map(|cell| printable(&cell).into_owned()));
        Self([heading.map(String::from)].into_iter().chain(rows).collect())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.len() == 1
    }

    /// Prints it after a blank line, unless it has no rows.
    pub(crate) fn print(&self, out: &mut Output) -> Result<()> {
        if self.is_empty() {
            return Ok(());
        }
        let widths: [usize; N] = std::array::from_fn(|column| {
            let widths = self.0.iter().map(|row| row[column].width());
            widths.filter(|&width| width <= MAX_COLUMN_WIDTH).max().unwrap_or_default()
        });
        out.line("")?;
        for row in &self.0 {
            let padded = row.iter().zip(widths).map(|(cell, width)| {
                format!("  {cell}{}", " ".repeat(width.saturating_sub(cell.width())))
            });
            out.line(padded.collect::<String>().trim_end())?;
        }
        Ok(())
    }
}

/// The cell for a value that may be missing.
pub(crate) fn or_dash(value: Option<impl ToString>) -> String {
    value.map_or("-".into(), |value| value.to_string())
}
