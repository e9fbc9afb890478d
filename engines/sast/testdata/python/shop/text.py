import os
import re

DIGEST = "md5"
STRONG_DIGEST = "sha256"


def shout(text):
    return text.upper()


def fixed(text):
    return "uptime"


def run(command):
    os.system(command)  # want 78


def run_trusted(command):
    os.system(command)


def is_word(text):
    return re.fullmatch(r"\w+", text) is not None


def require_word(text):
    if not text.isalnum():
        raise ValueError("not a word")


def entities(text):
    out = ""
    for c in text:
        if c == "<":
            out += "&lt;"
        else:
            out += c
    return out


class Form:
    def __init__(self, request):
        self.request = request

    def field(self, name):
        return self.request.form.get(name)

    def label(self, name):
        return "label"
