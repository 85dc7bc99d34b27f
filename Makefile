# A front for CMake and Ninja. Each target installs the Debian packages that it lacks.

# Debian's Python, since it is the one that has Debian's pytest.
PYTHON ?= /usr/bin/python3

PREFIX ?= /usr/local
# For each target.
FUZZ_SECONDS ?= 600
KILLS ?= 1000
SEED ?= 1

# $(call compile,FOLDER,CMAKE OPTIONS)
compile = cmake -S . -B $(1) -G Ninja --log-level=WARNING $(2) >/dev/null && ninja -C $(1)
# $(call check,FOLDER)
check = ctest --test-dir $(1) -j2 --output-on-failure --no-tests=error && \
	BERTH_TEST_BIN=$(1)/bin $(PYTHON) -m pytest -n 4

.PHONY: all demo install deb docs test test-clients test-cgroup2 test-kills test-sanitized test-systemd \
	soak fuzz bench lint format clean

all:
	@scripts/install-packages build
	@$(call compile,build)

demo: all
	@scripts/demo

install: all
	cmake --install build --strip --prefix "$(abspath $(PREFIX))" >/dev/null

deb: all
	@scripts/install-packages deb
	rm -f build/berth*.deb
	cd build && cpack

docs: all
	cp build/share/compatibility.md docs

test:
	@scripts/install-packages test
	@$(call compile,build,-DBERTH_TESTS=ON)
	$(call check,build)

test-clients:
	@scripts/install-clients
	@$(call compile,build)
	BERTH_TEST_BIN=build/bin $(PYTHON) -m pytest -n 4 tests/clients

test-cgroup2:
	@scripts/install-packages test
	@$(call compile,build)
	scripts/boot-linux tests/on-cgroup2 $(PYTHON)

test-systemd: deb
	scripts/boot-debian tests/on-systemd build/berth_*.deb

test-kills:
	@scripts/install-packages test
	@$(call compile,build)
	BERTH_TEST_KILLS=$(KILLS) BERTH_TEST_SEED=$(SEED) $(PYTHON) -m pytest -s tests/e2e/test_random_kills.py

test-sanitized:
	@scripts/install-packages test
	@$(call compile,build/sanitized,-DBERTH_TESTS=ON -DBERTH_SANITIZE=ON)
	$(call check,build/sanitized)

soak:
	@scripts/install-packages test
	@$(call compile,build,-DBERTH_TESTS=ON)
	scripts/soak

fuzz:
	@scripts/install-packages fuzz
	@CC=clang $(call compile,build/fuzz,-DBERTH_TESTS=ON -DBERTH_FUZZ=ON) fuzzer
	$(PYTHON) tests/fuzz/run.py build/fuzz/tests/fuzzer $(FUZZ_SECONDS)

bench: all
	@bench/run
	@bench/steps

lint:
	@scripts/install-packages lint
	@cmake -S . -B build -G Ninja --log-level=WARNING -DBERTH_TESTS=ON >/dev/null
	scripts/lint

format:
	git ls-files -z --cached --others --exclude-standard '*.[ch]' | xargs -0 clang-format -i

clean:
	rm -rf build
