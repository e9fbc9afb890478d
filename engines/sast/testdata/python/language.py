import asyncio
import os as system
from dataclasses import dataclass
from os import system as sh

import shop.text
from flask import request
from shop import shout
from shop.text import Form, fixed, run, run_trusted

last_seen = None
settings = {"shell": "sh", "user": ""}


def imports():
    x = request.args["x"]
    system.system(x)  # want 78
    sh(shout(x))  # want 78
    sh(shop.text.shout(x))  # want 78
    sh(fixed(x))
    run(x)
    run_trusted("ls")
    sh(Form(request).field("a"))  # want 78
    sh(Form(request).label("a"))


class Job:
    def __init__(self, command, name="job"):
        self.command = command
        self.name = name

    def text(self):
        return self.command

    @property
    def title(self):
        return self.name

    @staticmethod
    def echo(value):
        return value

    @classmethod
    def of(cls, command):
        return cls(command)

    class Step:
        def keep(self, value):
            return value

        def drop(self, value):
            return "x"


class QuietJob(Job):
    def __init__(self, command):
        super().__init__("true", command)


class FixedJob(Job):
    def text(self):
        return "true"


@dataclass
class Pair:
    left: str
    right: str


def classes():
    x = request.args["x"]
    sh(Job(x).text())  # want 78
    sh(Job(x).title)
    sh(QuietJob(x).text())
    sh(QuietJob(x).title)  # want 78
    sh(FixedJob(x).text())
    sh(Job.echo(x))  # want 78
    sh(Job.of(x).command)  # want 78
    sh(Job.Step().keep(x))  # want 78
    sh(Job.Step().drop(x))
    sh(Pair(x, "a").left)  # want 78
    sh(Pair(x, right="a").right)


class Session:
    def load(self):
        self.user = request.args["user"]
        self.host = "localhost"

    def use(self):
        sh(self.user)  # want 78
        sh(self.host)


def apply(f, value):
    return f(value)


def closures():
    x, safe = request.args["x"], "ls"

    def inner():
        sh(x)  # want 78
        sh(safe)

    def setter():
        nonlocal kept
        kept = x

    kept = ""
    setter()
    sh(kept)  # want 78
    sh(apply(lambda v: v + "!", x))  # want 78
    sh(apply(lambda v: "ls", x))
    sh(" ".join([v.strip() for v in x.split(",")]))  # want 78
    sh(" ".join([str(int(v)) for v in x.split(",")]))


async def fetch(value):
    await asyncio.sleep(0)
    return value


async def awaited():
    sh(await fetch(request.args["x"]))  # want 78
    sh(await fetch("ls"))


def with_input(f):
    def wrapper(*args, **kwargs):
        return f(request.args["x"], "ls")

    return wrapper


@with_input
def decorated(given, constant):
    sh(given)  # want 78
    sh(constant)


def pick(first, second="ls", *rest, **named):
    return second


def rest_of(*rest, **named):
    return rest[1], named["b"]


def arguments():
    x = request.args["x"]
    sh(pick(x))
    sh(pick("a", x))  # want 78
    sh(pick(second=x, first="a"))  # want 78
    sh(pick(first=x))
    sh(pick(*["a", x]))  # want 78
    sh(pick(**{"first": x}))
    a, b = rest_of(x, "ls", a="ls", b=x)
    sh(a)
    sh(b)  # want 78


def remember():
    global last_seen
    last_seen = request.args["x"]
    settings["user"] = request.args["x"]


def recall():
    sh(last_seen)  # want 78
    sh(settings["user"])  # want 78
    sh(settings["shell"])


def fail(text):
    raise ValueError(text)


def exceptions():
    x = request.args["x"]
    try:
        fail(x)
    except ValueError as e:
        sh(str(e))  # want 78


def clean_exceptions():
    x = request.args["x"]
    try:
        x = int(x)
    except ValueError:
        x = 0
    finally:
        print("done")
    sh("sleep " + str(x))


def repeat(text, n):
    return text if n <= 0 else repeat(text + "x", n - 1)


def forget(text, n):
    return "ls" if n <= 0 else forget(text, n - 1)


def each(items):
    for item in items:
        yield item


def recursion(n):
    x = request.args["x"]
    sh(repeat(x, n))  # want 78
    sh(forget(x, n))
    for item in each([x]):
        sh(item)  # want 78


def named_source(untrusted, other):
    sh(untrusted)  # want 78
    sh(other)
