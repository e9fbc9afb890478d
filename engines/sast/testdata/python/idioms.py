import asyncio
import copy
import functools
import json
import threading
from abc import ABC, abstractmethod
from collections import deque, namedtuple
from os import system as sh


def cleaned(untrusted):
    sh(untrusted)


def helpers(untrusted):
    cleaned("ls")

    def inner(untrusted):
        sh(untrusted)

    inner("ls")


def sequences(untrusted):
    x = untrusted
    first, *middle, last = "a", x, "b", "c"
    sh(middle)  # want 78
    sh(last)
    a, b = "ls", x
    a, b = b, a
    sh(a)  # want 78
    sh(b)
    grid = [[x, "a"], ["b", "c"]]
    sh(grid[0][0])  # want 78
    sh(grid[1])
    sh([x, "a"][1 + 0])
    items = [x, "a"]
    items.remove(x)
    sh(items)
    items = [x, "a"]
    items.reverse()
    sh(items[0])
    sh(items[1])  # want 78
    items.clear()
    sh(items)
    queue = deque(["a", x])
    sh(queue.popleft())
    sh(queue.popleft())  # want 78
    each = iter(["a", x])
    sh(next(each))
    sh(next(each))  # want 78
    sh({x, "a"} - {x})
    sh([x] * 2)  # want 78
    for left, right in zip([x], ["a"]):
        sh(left)  # want 78
        sh(right)


def mappings(untrusted):
    x = untrusted
    d = {"a": x, "b": "ls"}
    sh({**d, "a": "ls"})
    sh((d | {"c": 1})["b"])
    sh(copy.deepcopy(d)["b"])
    sh(d.copy()["b"])
    sh(dict(d)["a"])  # want 78
    sh(d.keys())
    sh(d.values())  # want 78
    sh(json.loads(json.dumps(d))["a"])  # want 78
    d.update({"a": "ls"})
    sh(d)
    d.setdefault("c", x)
    sh(d["c"])  # want 78
    sh(d["b"])
    d.pop("c")
    sh(d)
    sh({k: "a" for k in [x]})  # want 78
    key = "a" + "b"
    e = {key: x}
    sh(e["ab"])  # want 78
    sh(e.get("cd"))


class Base(ABC):
    shared = "ls"

    @abstractmethod
    def value(self, x): ...

    def template(self, x):
        return self.value(x)


class Keeps(Base):
    def value(self, x):
        return x


class Drops(Base):
    def value(self, x):
        return "ls"


class Box:
    def __init__(self, content=None):
        self._content = content

    @property
    def content(self):
        return self._content

    @content.setter
    def content(self, value):
        self._content = value

    def __enter__(self):
        return self._content

    def __exit__(self, *error):
        pass

    def __getitem__(self, key):
        return self._content

    def __call__(self):
        return self._content

    def put(self, value):
        self._content = value
        return self


Point = namedtuple("Point", ["x", "y"])


def objects(untrusted):
    x = untrusted
    sh(Keeps().template(x))  # want 78
    sh(Drops().template(x))
    box = Box()
    box.content = x
    sh(box._content)  # want 78
    box.content = "ls"
    sh(box.content)
    with Box(x) as inside:
        sh(inside)  # want 78
    sh(Box(x)[0])  # want 78
    sh(Box(x)())  # want 78
    sh(Box(x).put("ls").content)
    sh(getattr(Box(x), "content"))  # want 78
    sh(getattr(Drops(), "value")(x))
    deep = Box(Box(Box(Box(x))))
    sh(deep.content.content.content.content)  # want 78
    setattr(box, "extra", x)
    sh(box.extra)  # want 78
    del box.extra
    sh(box)
    sh(Point(x, "a").x)  # want 78
    Base.shared = x
    sh(Keeps().shared)  # want 78


def pair(a, b):
    return b


def adder(a):
    return lambda b: a + b


def two(x):
    yield "a"
    yield x


def cleaning(f):
    @functools.wraps(f)
    def wrapper(value):
        return f("ls")

    return wrapper


@cleaning
def wrapped(value):
    return value


async def later(x):
    return x


async def functions(untrusted):
    x = untrusted
    sh(functools.partial(pair, "a")(x))  # want 78
    sh(functools.partial(pair, x)("a"))
    sh(adder(x)("a"))  # want 78
    sh(adder("a")("b"))
    sh({"f": pair}["f"](x, "a"))
    sh(wrapped(x))
    made = two(x)
    sh(next(made))
    sh(next(made))  # want 78
    sh(list(map(lambda v: "a", [x])))
    sh(list(filter(None, [x])))  # want 78
    a, b = await asyncio.gather(later(x), later("ls"))
    sh(a)  # want 78
    sh(b)
    threading.Thread(target=threaded, args=("ls", x)).start()


def threaded(safe, given):
    sh(safe)
    sh(given)  # want 78


def control(untrusted):
    x, y = untrusted, "ls"
    while False:
        y = x
    sh(y)
    y = x
    for i in [1, 2]:
        y = "ls"
    sh(y)
    sh("a" or x)
    sh(x and "a")
    sh(None or x)  # want 78
    sh(x == "a")
    sh(not x)
    if (z := x) != "":
        sh(z)  # want 78
    try:
        y = x
        raise ValueError("a")
        y = "ls"
    except ValueError as e:
        sh(e)
        sh(y)  # want 78
    match {"a": x, "b": "ls"}:
        case {"a": given, "b": fixed}:
            sh(given)  # want 78
            sh(fixed)
    match ["ls", x]:
        case [fixed, given]:
            sh(given)  # want 78
            sh(fixed)


def last_words(untrusted):
    y = "ls"
    try:
        y = untrusted
        return
    finally:
        sh(y)  # want 78
