"""Functions that return a DataFrame as the content of a file in each format."""

import io

import numpy as np
import xlwt
from scipy import sparse
from scipy.io import savemat


def capture_bytes(write, *arguments, **options):
    write(file := io.BytesIO(), *arguments, **options)
    return file.getvalue()


def write_xls(frame):
    workbook = xlwt.Workbook()
    sheet = workbook.add_sheet("Sheet1")
    for row_index, row in enumerate([frame.columns, *frame.to_numpy(object).tolist()]):
        for column_index, cell in enumerate(row):
            sheet.write(row_index, column_index, cell)
    return capture_bytes(workbook.save)


def write_arff(frame):
    lines = ["% Generated", "@relation table"]
    for name, column in frame.items():
        kind = "numeric" if column.dtype.kind in "if" else f"{{{','.join(column.unique())}}}"
        lines.append(f"@attribute {name} {kind}")
    return "\n".join([*lines, "@data", frame.to_csv(index=False, header=False)]).encode()


def write_json(**options):
    return lambda frame: frame.to_json(double_precision=15, **options).encode()


TABLE_WRITERS = {
    "csv": lambda frame: frame.to_csv(index=False).encode(),
    "json records": write_json(orient="records"),
    "json lines": write_json(orient="records", lines=True),
    "json columns": write_json(orient="columns"),
    "json index": write_json(orient="index"),
    "json split": write_json(orient="split"),
    "json table": write_json(orient="table", index=False),
    "arff": write_arff,
    "parquet": lambda frame: frame.to_parquet(),
    "xlsx": lambda frame: capture_bytes(frame.to_excel, index=False, engine="openpyxl"),
    "ods": lambda frame: capture_bytes(frame.to_excel, index=False, engine="odf"),
    "xls": write_xls,
}
MATRIX_WRITERS = {
    "json values": write_json(orient="values"),
    "npy": lambda frame: capture_bytes(np.save, frame.to_numpy()),
    "npy records": lambda frame: capture_bytes(np.save, frame.to_records(index=False)),
    "npz": lambda frame: capture_bytes(np.savez_compressed, X=frame.to_numpy()),
    "npz sparse": lambda frame: capture_bytes(sparse.save_npz, sparse.csr_array(frame.to_numpy())),
    "mat": lambda frame: capture_bytes(savemat, {"X": frame.to_numpy()}, do_compression=True),
}
