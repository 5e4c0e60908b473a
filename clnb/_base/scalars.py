"""OpenCL C's scalar types, each with its NumPy type code."""

SCALARS = {
    "char": "i1",
    "uchar": "u1",
    "short": "i2",
    "ushort": "u2",
    "int": "i4",
    "uint": "u4",
    "long": "i8",
    "ulong": "u8",
    "half": "f2",
    "float": "f4",
    "double": "f8",
}
VECTOR_WIDTHS = (2, 3, 4, 8, 16)
