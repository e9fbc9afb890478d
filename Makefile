SHELL := bash
.SHELLFLAGS := -o pipefail -c

GO ?= go
TESTFLAGS ?=
PREFIX ?= /usr/local

.PHONY: build static install dist test test-full bench fuzz lint generate

build bin/glovebox:
	$(GO) build -o bin/glovebox ./cmd/glovebox

# One file that runs on any Linux, and loads none of a suspect machine's libraries.
static:
	$(GO) build -tags netgo,osusergo -ldflags '-s -w -linkmode external -extldflags -static' -o bin/glovebox ./cmd/glovebox

# After `make build`, so that root needs no Go.
install: bin/glovebox
	install -D bin/glovebox $(DESTDIR)$(PREFIX)/bin/glovebox

# A Debian package and a tarball, in dist/.
dist: static
	deploy/dist bin/glovebox dist

# A test that lacks a program, an engine or root skips and says why.
test:
	$(GO) test $(TESTFLAGS) ./...

# Adds the slow trials: image builds, Debian roots, whole corpora, hundreds of kills.
test-full:
	$(GO) test -tags full -timeout 90m $(TESTFLAGS) ./...

# One package at a time, so that the figures do not disturb each other.
BENCH ?= .
bench:
	$(GO) test -tags full -p 1 -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 90m ./... | grep -v -E '^(\?|ok|PASS|goos|goarch|pkg)'

FUZZTIME ?= 1m
fuzz:
	@set -e; for pkg in $$($(GO) list ./...); do \
		for target in $$($(GO) test -list '^Fuzz' $$pkg | grep '^Fuzz'); do \
			$(GO) test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) $$pkg; \
		done; \
	done

lint:
	@unformatted=$$(gofmt -l $$(git ls-files '*.go' | grep -v /testdata/)); \
		if [ -n "$$unformatted" ]; then echo "gofmt: $$unformatted"; exit 1; fi
	$(GO) vet -tags full ./...
	golangci-lint run

# Rewrites the schema snapshots and the generated reference.
generate:
	$(GO) test ./cmd/glovebox -run 'Snapshot|Reference' -update
