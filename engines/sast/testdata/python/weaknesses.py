import hashlib
import json
import os
import pathlib
import pickle
import random
import re
import secrets
import subprocess
import tempfile
import xml.dom.minidom
import xml.sax
from urllib.parse import urlparse

import ldap3
import requests
import yaml
from Crypto.Cipher import AES, DES
from flask import Flask, jsonify, make_response, redirect, render_template, render_template_string, request, session
from lxml import etree
from markupsafe import escape
from shop.text import DIGEST, STRONG_DIGEST, entities

app = Flask(__name__)
app.config["WTF_CSRF_ENABLED"] = False  # want 352
app.config["SESSION_COOKIE_SECURE"] = True
DB_PASSWORD = "imitation-4-tests"  # want 798
API_PASSWORD = os.environ["API_PASSWORD"]
PASSWORD_FIELD = "user_password"
BASE = pathlib.Path("/srv/files")


def commands():
    x = request.form["x"]
    subprocess.run("ls " + x, shell=True)  # want 78
    subprocess.run(["ls", x])
    subprocess.run(["sh", "-c", "ls " + x])  # want 78
    subprocess.run([x, "-l"])  # want 78
    eval(x)  # want 95
    eval("1 + 1")
    if x.startswith("'") and x.endswith("'") and "'" not in x[1:-1]:
        eval(x)


def queries(cursor, users, connection: ldap3.Connection, tree):
    x = request.cookies.get("x")
    cursor.execute(f"SELECT a FROM t WHERE b = '{x}'")  # want 89
    cursor.execute("SELECT a FROM t WHERE b = ?", (x,))
    cursor.execute("SELECT a FROM t WHERE b = '%s'" % escape(x))  # want 89
    users.find_one({"name": request.json["name"]})  # want 943
    users.find_one({"name": str(request.json["name"])})
    users.find({"$where": "this.a == " + x})  # want 943
    connection.search("dc=a", f"(uid={x})")  # want 90
    connection.search("dc=a", f"(uid={ldap3.utils.conv.escape_filter_chars(x)})")
    tree.xpath(f"//a[@b='{x}']")  # want 643
    tree.xpath("//a[@b=$b]", b=x)
    tree.xpath("//a[@b='" + x.replace("'", "&apos;") + "']")


def files():
    x = request.args["x"]
    open("/srv/" + x)  # want 22
    open("/srv/" + os.path.basename(x))
    (BASE / x).read_text()  # want 22
    if os.path.join("/srv", x).startswith("/srv"):
        open(os.path.join("/srv", x))  # want 22
    if "../" not in x:
        open("/srv/" + x)
    real = (BASE / x).resolve()
    if not str(real).startswith(str(BASE)):
        return
    real.read_text()
    tempfile.mktemp()  # want 377
    tempfile.mkstemp()


def parsers():
    x = request.get_data()
    pickle.loads(x)  # want 502
    json.loads(x)
    yaml.load(x, Loader=yaml.Loader)  # want 502
    yaml.load(x, Loader=yaml.SafeLoader)
    etree.fromstring(x, etree.XMLParser(resolve_entities=True))  # want 611
    etree.fromstring(x, parser=etree.XMLParser(resolve_entities=False))
    parser = xml.sax.make_parser()
    xml.dom.minidom.parseString(x, parser)
    parser.setFeature(xml.sax.handler.feature_external_ges, True)
    xml.dom.minidom.parseString(x, parser)  # want 611
    re.compile(x)  # want 400
    re.compile(re.escape(x))
    re.match(r"(\w+\s?)+$", x)  # want 400
    re.match(r"(\w+\s)+$", x)


def addresses():
    x = request.headers.get("X-Next")
    requests.get(x)  # want 918
    requests.get("https://example.com" + x)  # want 918
    requests.get(f"https://example.com/{x}")
    requests.get("https://example.com", verify=False)  # want 295
    redirect(x)  # want 601
    redirect("/items/" + x)
    url = urlparse(x)
    if url.scheme == "https":
        redirect(x)  # want 601
    if url.netloc in ["example.com"]:
        redirect(x)


def cryptography(key):
    hashlib.new(DIGEST)  # want 328
    hashlib.new(STRONG_DIGEST)
    hashlib.md5(key, usedforsecurity=False)
    DES.new(key)  # want 327
    AES.new(key, AES.MODE_ECB)  # want 327
    AES.new(key, AES.MODE_GCM)
    random.getrandbits(32)  # want 330
    random.SystemRandom().getrandbits(32)
    secrets.token_hex()


@app.route("/page/<name>/<int:number>")
def page(name, number):
    if number == 1:
        return f"<b>{name}</b>"  # want 79
    if number == 2:
        return f"<b>{escape(name)} {entities(name)} {number}</b>"
    if number == 3:
        return "".join({"<": "&lt;"}.get(c, c) for c in name)
    if number == 4:
        return "".join({"&": "&amp;"}.get(c, c) for c in name)  # want 79
    if number == 5:
        return render_template_string("<b>" + name)  # want 1336 79
    if number == 6:
        return request.path  # want 79
    return render_template("page.html", name=name) if number else jsonify(name=name)


@app.route("/fixed")
def fixed_route():
    session["user"] = request.args["user"]  # want 501
    session["page"] = int(request.args["page"])
    response = make_response((request.path, {"X-Echo": request.args["x"]}))
    response.set_cookie("a", "b")  # want 614
    response.set_cookie("a", "b", secure=True)
    return response
