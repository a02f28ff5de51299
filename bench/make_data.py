"""Writes the benchmarks' files, and pyarrow's answer to each workload, into the folder given."""

import datetime
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as csv
import pyarrow.parquet as pq

GROUP_ROWS = 131_072
CSV_ROWS = 500_000
PARTS = 200


def lineitem() -> pa.Table:
    """TPC-H lineitem at scale 0.2, with doubles for decimals, since every peer reads those."""
    with tempfile.TemporaryDirectory() as folder:
        generator = Path(sys.executable).with_name("tpchgen-cli")
        options = ["--scale-factor=0.2", "--tables=lineitem", f"--output-dir={folder}"]
        subprocess.run([generator, "parquet", *options], check=True)
        table = pq.read_table(Path(folder, "lineitem.parquet"))
    columns = {}
    for name, column in zip(table.column_names, table.columns):
        if pa.types.is_string_view(column.type):
            column = column.cast(pa.string())
        elif pa.types.is_decimal(column.type):
            # Through text, so that 0.07 becomes the same double as the literal 0.07.
            column = column.cast(pa.string()).cast(pa.float64())
        columns[name] = column.combine_chunks()
    return pa.table(columns)


def answers(table: pa.Table) -> dict[str, object]:
    """The row count and the sum of l_extendedprice that each query must give."""

    def digest(rows: pa.Table, copies: int = 1) -> list[float]:
        return [len(rows) * copies, pc.sum(rows["l_extendedprice"]).as_py() * copies]

    shipped, discount = pc.field("l_shipdate"), pc.field("l_discount")
    in_1994 = (shipped >= datetime.date(1994, 1, 1)) & (shipped < datetime.date(1995, 1, 1))
    q6 = in_1994 & (discount >= 0.05) & (discount <= 0.07) & (pc.field("l_quantity") < 24)
    is_special = pc.match_substring(pc.field("l_comment"), "special")
    key = table["l_orderkey"][len(table) * 6 // 10].as_py()
    return {
        "key": key,
        "digests": {
            "first100": digest(table[:100]),
            "q6": digest(table.filter(q6)),
            "like": digest(table.filter(pc.field("l_shipmode").isin(["AIR", "MAIL"]) & is_special)),
            "point": digest(table.filter(pc.field("l_orderkey") == key)),
            "all": digest(table),
            "tenfold": digest(table, 10),
            "csv": digest(table[:CSV_ROWS]),
            "tenfold-csv": digest(table[:CSV_ROWS], 10),
        },
    }


def write_csv(table: pa.Table, folder: Path) -> None:
    for name, copies in [("lineitem.csv", 1), ("tenfold.csv", 10)]:
        csv.write_csv(pa.concat_tables([table[:CSV_ROWS]] * copies), folder / name)


def write_parts(table: pa.Table, folder: Path) -> None:
    """The table as many files, each sorted by date so that its row groups can be skipped."""
    rows = -(-len(table) // PARTS)
    for part in range(PARTS):
        by_date = table.slice(part * rows, rows).sort_by("l_shipdate")
        pq.write_table(by_date, folder / f"part-{part}.parquet", row_group_size=1000)


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    table = lineitem()
    indexed = {"row_group_size": GROUP_ROWS, "write_page_index": True}
    pq.write_table(table, folder / "snappy.parquet", **indexed)
    pq.write_table(table, folder / "zstd.parquet", compression="zstd", **indexed)
    tenfold = pa.concat_tables([table] * 10)
    pq.write_table(tenfold, folder / "tenfold.parquet", **indexed)
    whole = {"row_group_size": len(tenfold), "write_page_index": False}
    pq.write_table(tenfold, folder / "tenfold-one-group.parquet", **whole)
    with pa.ipc.new_file(folder / "lineitem.arrow", table.schema) as writer:
        writer.write_table(table, max_chunksize=GROUP_ROWS)
    write_csv(table, folder)
    write_parts(table, folder)
    (folder / "answers.json").write_text(json.dumps(answers(table)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
