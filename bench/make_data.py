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


def variants(table: pa.Table) -> dict[str, pa.Table]:
    """The table in other layouts, so that no kernel is tuned to one."""
    positions = pa.array(range(len(table)))

    def with_nulls(index: int, column: pa.ChunkedArray) -> pa.ChunkedArray:
        scrambled = pc.shift_right(pc.multiply(positions, 2_654_435_761 + 2 * index * 40_503), 20)
        return pc.if_else(pc.equal(pc.bit_wise_and(scrambled, 15), 0), None, column)

    def as_dictionary(_: int, column: pa.ChunkedArray) -> pa.ChunkedArray:
        is_label = pa.types.is_string(column.type) and len(column.unique()) < 100
        return column.dictionary_encode() if is_label else column

    def as_decimal(_: int, column: pa.ChunkedArray) -> pa.ChunkedArray:
        is_float = pa.types.is_floating(column.type)
        return column.cast(pa.string()).cast(pa.decimal128(15, 2)) if is_float else column

    changes = {"nullable": with_nulls, "dictionary": as_dictionary, "decimal": as_decimal}
    return {
        name: pa.table([change(*pair) for pair in enumerate(table.columns)], table.column_names)
        for name, change in changes.items()
    }


def digest(rows: pa.Table, copies: int = 1) -> list[float]:
    """The row count and the sum of l_extendedprice."""
    return [len(rows) * copies, pc.sum(rows["l_extendedprice"]).as_py() * copies]


def summary(table: pa.Table, copies: int) -> list[float]:
    """TPC-H Q1: each group's eight aggregates, with the groups in order."""
    rows = table.filter(pc.field("l_shipdate") <= datetime.date(1998, 9, 2))
    discounted = pc.multiply(rows["l_extendedprice"], pc.subtract(1, rows["l_discount"]))
    rows = rows.append_column("discounted", discounted)
    rows = rows.append_column("charge", pc.multiply(discounted, pc.add(1, rows["l_tax"])))
    sums = [(name, "sum") for name in ["l_quantity", "l_extendedprice", "discounted", "charge"]]
    means = [(name, "mean") for name in ["l_quantity", "l_extendedprice", "l_discount"]]
    keys, measures = ["l_returnflag", "l_linestatus"], [*sums, *means, ("l_quantity", "count")]
    groups = rows.group_by(keys).aggregate(measures).sort_by([(key, "ascending") for key in keys])
    return [
        group[f"{name}_{function}"] * (1 if function == "mean" else copies)
        for group in groups.to_pylist()
        for name, function in measures
    ]


def query_answers(table: pa.Table, copies: int = 1) -> dict[str, list[float]]:
    """What the queries of a table in memory must give."""
    shipped, discount = pc.field("l_shipdate"), pc.field("l_discount")
    in_1994 = (shipped >= datetime.date(1994, 1, 1)) & (shipped < datetime.date(1995, 1, 1))
    q6 = in_1994 & (discount >= 0.05) & (discount <= 0.07) & (pc.field("l_quantity") < 24)
    is_special = pc.match_substring(pc.field("l_comment"), "special")
    like = pc.field("l_shipmode").isin(["AIR", "MAIL"]) & is_special
    return {
        "q6": digest(table.filter(q6), copies),
        "like": digest(table.filter(like), copies),
        "q1": summary(table, copies),
        "top": digest(table.sort_by([("l_extendedprice", "descending")])[: 100 // copies], copies),
    }


def answers(table: pa.Table, nullable: pa.Table) -> dict[str, object]:
    key = table["l_orderkey"][len(table) * 6 // 10].as_py()
    same = query_answers(table)
    by_variant = {
        "nullable": query_answers(nullable),
        "dictionary": same,
        "decimal": same,
        "tenfold": query_answers(table, 10),
    }
    return {
        "key": key,
        "digests": {
            **same,
            **{
                f"{query}:{variant}": answer
                for variant, queries in by_variant.items()
                for query, answer in queries.items()
            },
            "first100": digest(table[:100]),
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
    others = variants(table)
    for name, variant in {"lineitem": table, **others}.items():
        with pa.ipc.new_file(folder / f"{name}.arrow", variant.schema) as writer:
            writer.write_table(variant, max_chunksize=GROUP_ROWS)
    write_csv(table, folder)
    write_parts(table, folder)
    (folder / "answers.json").write_text(json.dumps(answers(table, others["nullable"])))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
