package python

import "strings"

// preloadedModules are built in or loaded when Python starts, so no project file can shadow them.
var preloadedModules = strings.Fields(`abc builtins codecs encodings errno gc io itertools marshal os posix site stat sys time`)

// standardModules are the rest of the standard library of Python 3.13.
var standardModules = strings.Fields(`
argparse array ast asyncio atexit base64 bdb binascii bisect bz2 cProfile calendar cmath cmd code codeop
collections colorsys compileall concurrent configparser contextlib contextvars copy copyreg csv ctypes curses
dataclasses datetime dbm decimal difflib dis doctest email ensurepip enum faulthandler fcntl filecmp fileinput
fnmatch fractions ftplib functools genericpath getopt getpass gettext glob graphlib grp gzip hashlib heapq
hmac html http idlelib imaplib importlib inspect ipaddress json keyword linecache locale logging lzma mailbox
math mimetypes mmap modulefinder msvcrt multiprocessing netrc nt ntpath nturl2path numbers opcode operator
optparse pathlib pdb pickle pickletools pkgutil platform plistlib poplib posixpath pprint profile pstats pty
pwd py_compile pyclbr pydoc pydoc_data pyexpat queue quopri random re readline reprlib resource rlcompleter
runpy sched secrets select selectors shelve shlex shutil signal smtplib socket socketserver sqlite3
sre_compile sre_constants sre_parse ssl statistics string stringprep struct subprocess symtable sysconfig
syslog tabnanny tarfile tempfile termios textwrap threading timeit tkinter token tokenize tomllib trace
traceback tracemalloc tty turtle turtledemo types typing unicodedata unittest urllib uuid venv warnings wave
weakref webbrowser winreg winsound wsgiref xml xmlrpc zipapp zipfile zipimport zlib zoneinfo`)
