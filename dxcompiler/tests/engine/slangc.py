"""Prints what Slang makes of one entry point. Its wheel has no program: slangc.py LIBSLANG ARGUMENTS..."""

import sys
from ctypes import CDLL, byref, c_char_p, c_size_t, c_void_p, string_at

slang = CDLL(sys.argv[1])
slang.spCreateSession.restype = c_void_p
slang.spCreateCompileRequest.restype = c_void_p
slang.spGetEntryPointCode.restype = c_void_p
slang.spGetDiagnosticOutput.restype = c_char_p

request = c_void_p(slang.spCreateCompileRequest(c_void_p(slang.spCreateSession(None))))
words = [word.encode() for word in sys.argv[2:]]
status = slang.spProcessCommandLineArguments(request, (c_char_p * len(words))(*words), len(words))
if status >= 0:
    status = slang.spCompile(request)
sys.stderr.write(slang.spGetDiagnosticOutput(request).decode())
if status < 0:
    sys.exit(1)
size = c_size_t()
code = slang.spGetEntryPointCode(request, 0, byref(size))
sys.stdout.buffer.write(string_at(code, size.value))
