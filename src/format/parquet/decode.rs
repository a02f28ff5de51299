//! Decoding chosen rows of a column from its fetched pages.

use std::collections::{BTreeMap, VecDeque};
use std::ops::Range;
use std::rc::Rc;
use std::sync::Arc;

use arrow_array::{Array, ArrayRef, new_empty_array};
use parquet::arrow::FieldLevels;
use parquet::arrow::arrow_reader::{ParquetRecordBatchReader, RowGroups, RowSelection};
use parquet::column::page::{Page, PageIterator, PageMetadata, PageReader};
use parquet::errors::{ParquetError, Result as ParquetResult};
use parquet::file::metadata::{ParquetMetaData, RowGroupMetaData};

use super::ParquetFile;
use super::chunk::{DataPage, Pages};
use super::page::StoredPage;
use super::schema::from_twelve_bytes;
use crate::error::{Result, ScanError, error, fail};
use crate::exec::{convert, nested_field};
use crate::prune::RowSet;
use crate::query::{Column, Plan};

const BATCH_BYTES: f64 = (4 << 20) as f64;
const MOST_BATCH_ROWS: usize = 65_536;

/// How to decode one of a plan's columns.
pub struct Recipe {
    source: Rc<ParquetFile>,
    column: Column,
    leaves: Range<usize>,
    levels: FieldLevels,
    /// The leaf that `levels` numbers 0.
    first_leaf: usize,
}

impl Recipe {
    pub fn new(source: &Rc<ParquetFile>, plan: &Plan, column: &Column) -> Result<Self> {
        let (levels, first_leaf) = source.layout.levels(&plan.source, column)?;
        let leaves = source.layout.leaves(&plan.source, column);
        Ok(Self { source: source.clone(), column: column.clone(), leaves, levels, first_leaf })
    }

    /// About how many bytes one row decodes to.
    fn row_bytes(&self, pages: &BTreeMap<usize, Pages>) -> f64 {
        let of_leaf = |pages: &Pages| {
            let entry =
                |header: &super::page::Header| header.size as f64 / f64::from(header.values.max(1));
            let entry_bytes = pages.dictionary.as_ref().map_or(0.0, |page| entry(&page.header));
            let of_page = |page: &DataPage| {
                let header = &page.stored.header;
                let value_bytes = entry(header).max(entry_bytes).max(8.0);
                value_bytes * f64::from(header.values) / page.rows.len().max(1) as f64
            };
            pages.data.iter().map(of_page).fold(0.0, f64::max)
        };
        pages.range(self.leaves.clone()).map(|(_, pages)| of_leaf(pages)).sum()
    }
}

/// The same rows of several columns, a batch at a time.
pub struct Decoder {
    columns: Vec<ColumnDecoder>,
    rows_left: usize,
    batch_rows: usize,
}

impl Decoder {
    /// `pages` holds, by leaf, at least the pages of `rows`.
    pub fn new(
        recipes: Vec<Rc<Recipe>>,
        pages: &BTreeMap<usize, Pages>,
        rows: &RowSet,
    ) -> Result<Self> {
        let row_bytes: f64 = recipes.iter().map(|recipe| recipe.row_bytes(pages)).sum();
        let batch_rows = ((BATCH_BYTES / row_bytes) as usize).clamp(1, MOST_BATCH_ROWS);
        // Even batches, not full ones and a sliver.
        let batch_rows = rows.len().div_ceil(rows.len().div_ceil(batch_rows).max(1));
        let column = |recipe: Rc<Recipe>| {
            let leaves: Vec<&Pages> =
                pages.range(recipe.leaves.clone()).map(|(_, pages)| pages).collect();
            let runs = split_into_runs(&leaves, rows)?;
            Ok(ColumnDecoder {
                ready: new_empty_array(&arrow_schema::DataType::Null),
                recipe,
                runs,
                batch_rows,
                reader: None,
                owed: 0,
            })
        };
        let columns = recipes.into_iter().map(column).collect::<Result<_>>()?;
        Ok(Self { columns, rows_left: rows.len(), batch_rows })
    }

    /// The next batch: its row count, and an array for each column.
    pub fn next_batch(&mut self) -> Result<Option<(usize, Vec<ArrayRef>)>> {
        if self.rows_left == 0 {
            return Ok(None);
        }
        let mut rows = self.rows_left.min(self.batch_rows);
        for column in &mut self.columns {
            let filled = column.fill();
            filled.map_err(|error| {
                error.within(&format!("column \"{}\"", column.recipe.column.field.name()))
            })?;
            rows = rows.min(column.ready.len());
        }
        self.rows_left -= rows;
        Ok(Some((rows, self.columns.iter_mut().map(|column| column.take(rows)).collect())))
    }
}

/// Rows whose pages follow one another in every leaf. The crate's reader may decode the rows
/// between those it is asked for, so it is never shown a gap.
struct Run {
    rows: RowSet,
    leaves: Vec<Pages>,
}

fn split_into_runs(leaves: &[&Pages], rows: &RowSet) -> Result<VecDeque<Run>> {
    let span = |pages: &&Pages| pages.data.iter().map(|page| page.rows.clone()).collect::<RowSet>();
    let covered =
        leaves.iter().map(span).reduce(|all, leaf| all.intersection(&leaf)).unwrap_or_default();
    let mut runs = VecDeque::new();
    for stretch in covered.ranges() {
        let rows: RowSet = rows.within(stretch.clone()).collect();
        let Some(first) = rows.ranges().first() else { continue };
        let part = |pages: &&Pages| {
            let data =
                &pages.data[pages.data.partition_point(|page| page.rows.end <= first.start)..];
            let data =
                data.iter().take_while(|page| page.rows.start < rows.end()).cloned().collect();
            Pages { dictionary: pages.dictionary.clone(), data }
        };
        runs.push_back(Run { leaves: leaves.iter().map(part).collect(), rows });
    }
    if runs.iter().map(|run| run.rows.len()).sum::<usize>() != rows.len() {
        fail!(Internal, "some rows' pages were not fetched");
    }
    Ok(runs)
}

struct ColumnDecoder {
    recipe: Rc<Recipe>,
    runs: VecDeque<Run>,
    batch_rows: usize,
    reader: Option<ParquetRecordBatchReader>,
    /// How many rows `reader` has yet to give.
    owed: usize,
    ready: ArrayRef,
}

impl ColumnDecoder {
    fn take(&mut self, rows: usize) -> ArrayRef {
        let rest = self.ready.slice(rows, self.ready.len() - rows);
        std::mem::replace(&mut self.ready, rest).slice(0, rows)
    }

    fn fill(&mut self) -> Result<()> {
        if !self.ready.is_empty() {
            return Ok(());
        }
        if self.owed == 0
            && let Some(run) = self.runs.pop_front()
        {
            self.owed = run.rows.len();
            self.reader = Some(self.open(run)?);
        }
        let batch = self.reader.as_mut().and_then(Iterator::next).transpose()?;
        let Some(batch) = batch.filter(|batch| batch.num_rows() <= self.owed) else {
            fail!(InvalidData, "its pages do not hold the rows that they should");
        };
        self.owed -= batch.num_rows();
        // Only the column's own leaves were read, so each struct above it has one child.
        let Column { nested, field, .. } = &self.recipe.column;
        let array = nested_field(batch.column(0).clone(), &vec![0; nested.len()])?;
        self.ready = convert::to_type_with(&array, field.data_type(), from_twelve_bytes)?;
        Ok(())
    }

    fn open(&self, run: Run) -> Result<ParquetRecordBatchReader> {
        let first_rows =
            run.leaves.iter().filter_map(|pages| pages.data.first()).map(|page| page.rows.start);
        let base = first_rows.min().ok_or_else(|| error!(Internal, "a run has no pages"))?;
        let span = run.rows.end() - base;
        let selected = run.rows.ranges().iter().map(|rows| rows.start - base..rows.end - base);
        let selection = RowSelection::from_consecutive_ranges(selected, span);
        let pages = RunPages { recipe: &self.recipe, leaves: run.leaves, base, span };
        let batch_rows = self.batch_rows.min(run.rows.len());
        ParquetRecordBatchReader::try_new_with_row_groups(
            &self.recipe.levels,
            &pages,
            batch_rows,
            Some(selection),
        )
        .map_err(ScanError::from)
    }
}

/// A run, posing as a row group that starts at row `base`.
struct RunPages<'a> {
    recipe: &'a Recipe,
    leaves: Vec<Pages>,
    base: usize,
    span: usize,
}

impl RowGroups for RunPages<'_> {
    fn num_rows(&self) -> usize {
        self.span
    }

    fn column_chunks(&self, leaf: usize) -> ParquetResult<Box<dyn PageIterator>> {
        let Pages { dictionary, data } =
            self.leaves[self.recipe.first_leaf + leaf - self.recipe.leaves.start].clone();
        let lead = data.first().map_or(0, |first| first.rows.start - self.base);
        Ok(Box::new(OneChunk(Some(PageQueue { dictionary, lead, data: data.into() }))))
    }

    fn row_groups(&self) -> Box<dyn Iterator<Item = &RowGroupMetaData> + '_> {
        Box::new(std::iter::empty())
    }

    fn metadata(&self) -> &ParquetMetaData {
        &self.recipe.source.metadata
    }
}

struct OneChunk(Option<PageQueue>);

impl PageIterator for OneChunk {}

impl Iterator for OneChunk {
    type Item = ParquetResult<Box<dyn PageReader>>;

    fn next(&mut self) -> Option<Self::Item> {
        Some(Ok(Box::new(self.0.take()?)))
    }
}

struct PageQueue {
    dictionary: Option<Arc<StoredPage>>,
    /// Rows before the first page, shown as a page that is only ever skipped. It lines this leaf
    /// up with another whose first page starts earlier.
    lead: usize,
    data: VecDeque<DataPage>,
}

impl Iterator for PageQueue {
    type Item = ParquetResult<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.get_next_page().transpose()
    }
}

impl PageReader for PageQueue {
    fn get_next_page(&mut self) -> ParquetResult<Option<Page>> {
        let stored = match self.dictionary.take() {
            Some(dictionary) => Some(dictionary),
            None if self.lead > 0 => {
                return Err(ParquetError::General("an unfetched page was read".into()));
            }
            None => self.data.pop_front().map(|page| page.stored),
        };
        stored
            .map(|stored| stored.to_page())
            .transpose()
            .map_err(|error| ParquetError::General(error.message))
    }

    fn peek_next_page(&mut self) -> ParquetResult<Option<PageMetadata>> {
        let is_dict = self.dictionary.is_some();
        let num_rows = match self.data.front() {
            _ if is_dict => None,
            _ if self.lead > 0 => Some(self.lead),
            Some(page) => page.is_aligned.then_some(page.rows.len()),
            None => return Ok(None),
        };
        Ok(Some(PageMetadata { num_rows, num_levels: None, is_dict }))
    }

    fn skip_next_page(&mut self) -> ParquetResult<()> {
        if self.dictionary.take().is_none() && std::mem::take(&mut self.lead) == 0 {
            self.data.pop_front();
        }
        Ok(())
    }
}
