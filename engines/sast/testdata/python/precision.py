import base64
import configparser
import html
import io
import re
import shlex
import urllib.parse
from os import system as sh

from flask import abort, request
from shop.text import is_word, require_word

ALLOWED = {"ls", "df"}


def overwrite(flag):
    x = request.args["x"]
    y = x
    x = "ls"
    sh(x)
    if flag:
        y = "ls"
    sh(y)  # want 78


def folding():
    x, n = request.args["x"], 12
    sh("ls" if 5 * 9 - n > 30 else x)
    sh("ls" if 5 * 9 - n > 40 else x)  # want 78
    sh(x if n / 8 == 1 else "ls")
    sh(x if "ab" in "cab" + "in" else "ls")  # want 78
    sh(x if "Ab".lower().startswith("b") or len("abc") != 3 else "ls")
    match "xyz"[1]:
        case "x":
            y = x
        case "y" | "w":
            y = "ls"
        case _:
            y = x
    sh(y)
    match "xyz"[2]:
        case "x" | "z":
            y = x
        case _:
            y = "ls"
    sh(y)  # want 78


def choose(value, keep):
    return value if keep else "ls"


def context():
    x = request.args["x"]
    sh(choose(x, False))
    sh(choose("ls", True))
    sh(choose(x, True))  # want 78


def fill(target, value):
    target["a"] = value


def containers(key):
    x = request.args["x"]
    d = {"a": "ls", "b": x}
    sh(d["a"])
    sh(d.get("b"))  # want 78
    sh(d[key])  # want 78
    alias = d
    fill(alias, x)
    sh(d["a"])  # want 78
    d["b"] = "ls"
    sh(alias["b"])
    items = []
    items.append("a")
    items.append(x)
    items.append("c")
    items.pop(0)
    sh(items[0])  # want 78
    sh(items[1])
    items.insert(0, "d")
    sh(items[0])
    sh(items[-2])  # want 78
    del items[1]
    sh(items[1])
    ini = configparser.ConfigParser()
    ini.add_section("s")
    ini.set("s", "a", "ls")
    ini.set("s", "b", x)
    sh(ini.get("s", "a"))
    sh(ini.get("s", "b"))  # want 78


def propagation():
    x = request.args["x"]
    sh(f"ls {x!s:>10}")  # want 78
    sh("ls %s" % x)  # want 78
    sh("ls %d" % x)
    sh("ls {1}".format(x, "a"))
    sh("ls {name}".format(name=x))  # want 78
    sh(("ab" + x + "cd")[2:-2])  # want 78
    sh(("ls" + x)[:2])
    sh(base64.b64decode(base64.b64encode(x.encode())).decode())  # want 78
    sh(urllib.parse.unquote_plus(x))  # want 78
    out = io.StringIO()
    out.write(x)
    sh(out.getvalue())  # want 78
    sh("ls " + html.escape(x))  # want 78
    sh("ls " + shlex.quote(x))
    sh("ls " + re.sub(r"[^a-z]", "", x))
    sh("ls " + x.replace(";", ""))  # want 78


def listed():
    x, y = request.args["x"], request.args["y"]
    if x not in ALLOWED:
        abort(400)
    sh(x)
    sh(request.args["x"])
    sh(y)  # want 78


def warned():
    x = request.args["x"]
    if x not in ALLOWED:
        print("odd")
    sh(x)  # want 78


def patterns():
    x, y, z = request.args["x"], request.args["y"], request.args["z"]
    if not re.match(r"^[a-z]+$", x) or not re.match(r"[a-z]+", y) or not re.fullmatch(".*", z):
        return
    sh(x)
    sh(y)  # want 78
    sh(z)  # want 78


def quantified():
    x, y = request.args["x"], request.args["y"]
    if all(c.isalnum() for c in x) and any(c.isalnum() for c in y):
        sh(x)
        sh(y)  # want 78


def helpers():
    x, y = request.args["x"], request.args["y"]
    if is_word(x):
        sh(x)
    else:
        sh(x)  # want 78
    require_word(y)
    sh(y)
    sh({"list": "ls"}.get(x, "true"))
