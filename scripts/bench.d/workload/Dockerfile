# The same images as stack.yaml and blas.yaml. Package lists and ccache are cache mounts, and the
# project is built in a stage of its own and linked in, so that it neither waits for MKL nor pulls it.
ARG BASE=debian:trixie
FROM $BASE AS tools
ARG ALLOW_EXPIRED
COPY install-packages /usr/local/bin/
RUN --mount=type=cache,target=/var/lib/apt/lists install-packages ccache cmake g++ make

FROM tools AS hip
RUN --mount=type=cache,target=/var/lib/apt/lists install-packages hipcc libamdhip64-dev

FROM hip AS mkl
RUN --mount=type=cache,target=/var/lib/apt/lists install-packages libmkl-dev

FROM hip AS app
ARG TARGETS
RUN --mount=source=app,target=/src --mount=type=cache,target=/root/.cache/ccache \
    cmake -S /src -B /build -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_COMPILER=clang++-17 \
      -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DGPU_TARGETS="$TARGETS" -DAMDGPU_TARGETS="$TARGETS" \
    && cmake --build /build --parallel "$(nproc)" \
    && DESTDIR=/out cmake --install /build

FROM mkl AS stack
COPY --link --from=app /out/ /
CMD ["app"]

# Kernels leave an image only in the layer that brought them, so this one depends on the target.
FROM mkl AS blas
ARG TARGETS
RUN --mount=type=cache,target=/var/lib/apt/lists install-packages librocblas0 \
    && find /usr/lib/x86_64-linux-gnu/rocblas -type f -name '*gfx*' ! -name "*$TARGETS*" -delete
COPY --link --from=app /out/ /
CMD ["app"]
