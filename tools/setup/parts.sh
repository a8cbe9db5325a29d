# SPDX-License-Identifier: MIT
# shellcheck shell=sh disable=SC2154 # tools/setup/run sets $here and $scratch
# What a list of Debian packages can't give: a has_ and an install_ function for each.

CUDA_VERSION=13.0
# The oldest compiler that the tests' crates build with. Debian's plain rustc is older.
RUST_MINOR_VERSION=89
KERNEL_SOURCE=linux-source-6.1

# Looks where mk/config.mk does, after $NVCC.
has_nvcc() {
	for nvcc in "${NVCC:-nvcc}" /usr/local/cuda/bin/nvcc "$CACHE/cuda/bin/nvcc"; do
		command -v "$nvcc" >/dev/null && return
	done
	return 1
}

nvcc_from_conda() {
	micromamba create --quiet --yes --root-prefix "$scratch/mamba" --prefix "$scratch/cuda" \
		--override-channels --channel conda-forge "cuda-version=$CUDA_VERSION" \
		cuda-nvcc-tools cuda-nvcc-impl cuda-cudart-dev cuda-driver-dev cuda-cccl \
		cuda-cuobjdump cuda-nvdisasm
}

make_venv() {
	python3 -c 'import ensurepip' 2>/dev/null || install_packages python3-venv
	python3 -m venv --clear "$1"
}

pip_install() {
	venv=$1
	shift
	"$venv/bin/python" -m pip install --quiet --disable-pip-version-check --retries 2 \
		--only-binary :all: "$@"
}

nvcc_from_wheels() {
	make_venv "$scratch/venv"
	for wheel in cuda-nvcc cuda-crt cuda-runtime cuda-cccl nvvm; do
		echo "nvidia-$wheel==$CUDA_VERSION.*"
	done >"$scratch/wheels.txt"
	pip_install "$scratch/venv" --target "$scratch/wheels" --requirement "$scratch/wheels.txt"
	rm -rf "$scratch/cuda"
	mv "$scratch/wheels/nvidia/cu${CUDA_VERSION%.*}" "$scratch/cuda"
}

install_nvcc() {
	if ! { command -v micromamba >/dev/null && nvcc_from_conda; }; then
		nvcc_from_wheels
	fi
	rm -rf "$CACHE/cuda"
	mv "$scratch/cuda" "$CACHE/cuda"
}

has_kernel_files() {
	[ -f "$CACHE/harness/kselftest_harness.h" ] && [ -x "$CACHE/checkpatch/checkpatch.pl" ]
}

download_kernel_source() {
	(cd "$scratch" && apt-get -qq -o Acquire::Retries=1 download "$KERNEL_SOURCE")
}

# Unpacks five files, without installing the package.
install_kernel_files() {
	tarball=/usr/src/$KERNEL_SOURCE.tar.xz
	if [ ! -f "$tarball" ]; then
		download_kernel_source || { apt_get update && download_kernel_source; }
		dpkg-deb --extract "$scratch/$KERNEL_SOURCE"_*.deb "$scratch"
		tarball=$scratch$tarball
	fi
	scripts=$KERNEL_SOURCE/scripts
	selftests=$KERNEL_SOURCE/tools/testing/selftests
	tar -xf "$tarball" -C "$scratch" --no-same-owner --occurrence \
		"$scripts/checkpatch.pl" "$scripts/spelling.txt" "$scripts/const_structs.checkpatch" \
		"$selftests/kselftest.h" "$selftests/kselftest_harness.h"
	rm -rf "$CACHE/checkpatch" "$CACHE/harness"
	mv "$scratch/$scripts" "$CACHE/checkpatch"
	mv "$scratch/$selftests" "$CACHE/harness"
}

has_python_linters() {
	cmp -s "$here/linters.txt" "$CACHE/linters/installed.txt"
}

# A venv can't be renamed, so the copy of the list marks it as whole.
install_python_linters() {
	make_venv "$CACHE/linters"
	pip_install "$CACHE/linters" --requirement "$here/linters.txt"
	cp "$here/linters.txt" "$CACHE/linters/installed.txt"
}

has_rust() {
	minor=$(cargo --version 2>/dev/null | cut -d . -f 2)
	[ "${minor:-0}" -ge "$RUST_MINOR_VERSION" ]
}

install_rust() {
	if command -v cargo >/dev/null; then
		say "$(command -v cargo) is older than 1.$RUST_MINOR_VERSION: update it, or remove it"
		return 1
	fi
	install_packages cargo-web rustc-web ca-certificates
}

has_rust_linters() {
	has_rust && cargo clippy --version >/dev/null 2>&1 && cargo fmt --version >/dev/null 2>&1
}

install_rust_linters() {
	has_rust || install_rust
	if command -v rustup >/dev/null; then
		rustup component add clippy rustfmt
	else
		install_packages rust-web-clippy rustfmt-web
	fi
}

# A part with a script of its own, which takes --check.
has_script_part() {
	"$1" --check
}

install_script_part() {
	"$1"
}
