//! Finding pages in a chunk that has no offset index, by reading it from the front.

use std::collections::BTreeMap;
use std::sync::Arc;

use bytes::Bytes;
use parquet::file::metadata::ColumnChunkMetaData;

use super::chunk::{DataPage, Location, Pages, Storage, holding};
use super::page::{Depth, Header, StoredPage};
use crate::error::{Result, fail};
use crate::prune::RowSet;

/// Read beyond the estimate, so that the next header usually arrives too.
const SLACK_BYTES: u64 = 64 << 10;
const LONGEST_STRIDE: u64 = 8 << 20;
/// Early parquet-mr left the dictionary page's header, which is shorter, out of a chunk's size.
const TOLERATED_OVERRUN: u64 = 100;

/// Reads a chunk as far as needed, noting where its pages are.
pub struct Walker {
    storage: Storage,
    first_data_page: u64,
    depth: Depth,
    group_rows: usize,
    values_left: u64,
    /// Where the next page starts, and the bytes from there that are here already.
    offset: u64,
    held: Bytes,
    rows_started: usize,
    locations: Vec<Location>,
    dictionary: Option<Arc<StoredPage>>,
    /// Pages that were passed and may yet be asked for, by their position in `locations`.
    kept: BTreeMap<usize, Arc<StoredPage>>,
}

impl Walker {
    pub fn new(column: &ColumnChunkMetaData, storage: Storage, group_rows: usize) -> Self {
        // A leaf that is too deep has been refused by its recipe.
        let depth = Depth::of(column.column_descr()).unwrap_or_default();
        Self {
            first_data_page: (column.data_page_offset() as u64)
                .clamp(storage.bytes.start, storage.bytes.end),
            depth,
            group_rows,
            values_left: if depth.repetition == 0 {
                group_rows as u64
            } else {
                column.num_values() as u64
            },
            offset: storage.bytes.start,
            held: Bytes::new(),
            rows_started: 0,
            locations: Vec::new(),
            dictionary: None,
            kept: BTreeMap::new(),
            storage,
        }
    }

    pub async fn pages(&mut self, rows: &RowSet) -> Result<Pages> {
        // A repeated row is whole only once the next has started, or the chunk has ended.
        let rows_to_start = rows.end() + usize::from(self.depth.repetition > 0);
        while self.rows_started < rows_to_start && self.values_left > 0 {
            self.pass_page(rows).await?;
        }
        if self.rows_started < rows.end() || self.rows_started > self.group_rows {
            fail!(InvalidData, "its pages do not hold the {} rows of their group", self.group_rows);
        }

        let mut data = Vec::new();
        for page in holding(&self.locations, rows) {
            let Location { bytes, rows } = self.locations[page].clone();
            let stored = match self.kept.get(&page) {
                Some(stored) => stored.clone(),
                None => self.storage.read_page(bytes).await?,
            };
            data.push(DataPage { rows, is_aligned: self.depth.repetition == 0, stored });
        }
        self.kept.retain(|page, _| self.locations[*page].rows.end > rows.end());
        Ok(Pages { dictionary: self.dictionary.clone(), data })
    }

    async fn pass_page(&mut self, wanted: &RowSet) -> Result<()> {
        let extent = loop {
            let needed = match Header::read(&self.held)? {
                Some(header) if header.extent() <= self.held.len() => break header.extent(),
                Some(header) => header.extent(),
                None => self.held.len() + 1,
            };
            self.read_more(needed as u64, wanted.end()).await?;
        };
        let stored = self.held.split_to(extent);
        let bytes = self.offset..self.offset + extent as u64;
        self.offset = bytes.end;
        let page = StoredPage::new(&stored, self.storage.codec)?;
        if page.header.is_dictionary() {
            self.dictionary = Some(Arc::new(page));
        } else if page.header.holds_data() {
            let count = page.count_rows(self.depth)?;
            let Some(first_row) = self.rows_started.checked_sub(count.continues.into()) else {
                fail!(InvalidData, "its first value does not start a row");
            };
            self.rows_started = self.rows_started.saturating_add(count.started);
            self.values_left = self.values_left.saturating_sub(page.header.values.into());
            let rows = first_row..self.rows_started;
            if rows.end > wanted.end() || wanted.within(rows.clone()).next().is_some() {
                self.kept.insert(self.locations.len(), Arc::new(page));
            }
            self.locations.push(Location { bytes, rows });
        }
        Ok(())
    }

    /// Holds at least `needed` bytes, and about as many as should reach `last_row`.
    async fn read_more(&mut self, needed: u64, last_row: usize) -> Result<()> {
        let (start, chunk_end) = (self.offset + self.held.len() as u64, self.storage.bytes.end);
        let needed_end = self.offset + needed;
        if needed_end > chunk_end + TOLERATED_OVERRUN {
            fail!(InvalidData, "a page runs past the end of its column chunk");
        }
        let data_start = self.offset.max(self.first_data_page);
        let share = last_row.saturating_sub(self.rows_started) as f64
            / self.group_rows.saturating_sub(self.rows_started).max(1) as f64;
        let estimate = data_start + (chunk_end.saturating_sub(data_start) as f64 * share) as u64;
        let end = (estimate.min(start + LONGEST_STRIDE).max(needed_end) + SLACK_BYTES)
            .min(chunk_end)
            .max(needed_end);
        let more = self.storage.reader.read(&self.storage.file, start..end).await?;
        self.held =
            if self.held.is_empty() { more } else { [&self.held[..], &more].concat().into() };
        Ok(())
    }
}
