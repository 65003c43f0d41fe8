# Not 3.15: onnxruntime has no wheel for it.
FROM python:3.14-slim-trixie

# cpu, or a CUDA version as uv names it, such as cu132. PyTorch's default build for Linux is several GB.
ARG TORCH_BACKEND=cpu

WORKDIR /source
COPY . .
RUN sh deploy/install.sh /opt/qa4ie --torch-backend "$TORCH_BACKEND"

# A new volume takes its owner from the directory that it is mounted on.
RUN useradd --uid 10001 --create-home qa4ie && \
    install --directory --owner qa4ie --mode 700 /data /home/qa4ie/.cache /home/qa4ie/.cache/huggingface
USER 10001
WORKDIR /home/qa4ie
ENV PATH=/opt/qa4ie/bin:$PATH QA4IE_DATA_DIR=/data
# On CUDA, PyTorch would send some matrix products to Triton, which needs a C compiler. The image has none.
ENV TORCH_DISABLE_NATIVE_JIT=1
# Export the reader to ONNX at build time, so that containers start quickly.
RUN echo Leeds | QA4IE_DATA_DIR=/tmp/unused qa4ie extract --no-store - > /dev/null && rm -rf /tmp/unused

EXPOSE 8000
HEALTHCHECK --interval=5s --timeout=5s --start-period=120s \
    CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/ready', timeout=4)"]
CMD ["qa4ie", "serve", "--host", "0.0.0.0"]
