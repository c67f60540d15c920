#!/usr/bin/env python3
"""Swaps codecs from Python: swap.py LIBPLUGREG PLUGIN..."""

import ctypes
import sys
from ctypes import POINTER, byref, c_bool, c_char_p, c_size_t, c_uint, c_void_p, sizeof
from typing import List


class Symbol(ctypes.Structure):
    _fields_ = [("name", c_char_p), ("offset", c_size_t), ("optional", c_bool)]


class SlotSpec(ctypes.Structure):
    """struct plugreg_slot_spec, as far as `live`."""

    _fields_ = [
        ("size", c_size_t),
        ("name", c_char_p),
        ("symbols", POINTER(Symbol)),
        ("versions", c_void_p),
        ("table_size", c_size_t),
        ("adapt_to_user", c_void_p * 8),
        ("library_flags", c_uint),
        ("live", c_bool),
    ]


class Codec(ctypes.Structure):
    _fields_ = [("name", ctypes.CFUNCTYPE(c_char_p))]


def main(library: str, plugins: List[str]) -> int:
    plugreg = ctypes.CDLL(library)
    plugreg.plugreg_slot_pin.restype = POINTER(c_void_p)
    plugreg.plugreg_plugin_table.restype = POINTER(Codec)

    symbols = (Symbol * 2)(Symbol(b"codec_name", Codec.name.offset))
    spec = SlotSpec(sizeof(SlotSpec), b"codec", symbols, table_size=sizeof(Codec), live=True)
    registry, slot = c_void_p(), c_void_p()
    if plugreg.plugreg_create(None, byref(registry), None):
        return 1
    if plugreg.plugreg_slot_create(registry, byref(spec), byref(slot), None):
        return 1

    for path in plugins:
        # A failure is logged, and changes nothing.
        plugreg.plugreg_slot_load(slot, path.encode(), None)
        # A pin, since a read section should not wait for the interpreter's lock.
        plugin = plugreg.plugreg_slot_pin(slot)
        name = plugreg.plugreg_plugin_table(plugin).contents.name() if plugin else b"nothing"
        print("serving:", name.decode())
        plugreg.plugreg_plugin_unpin(plugin)
    return 1 if plugreg.plugreg_destroy(registry) else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], sys.argv[2:]) if len(sys.argv) > 2 else __doc__)
