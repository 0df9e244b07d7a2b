# From the project's folder: docker build --file docker/Dockerfile --tag themetag .

FROM python:3.12-slim AS build
RUN pip install --no-cache-dir uv && python -m venv --without-pip /opt/themetag
COPY . /source
# For `fc7` and other networks, add --build-arg EXTRAS=servers,torch.
ARG EXTRAS=servers
# The CPU build of PyTorch is several gigabytes smaller than the usual one.
RUN uv pip install --no-cache --compile-bytecode --torch-backend cpu --python /opt/themetag "/source[$EXTRAS]"

FROM python:3.12-slim
COPY --from=build /opt/themetag /opt/themetag
RUN useradd --uid 1000 --no-create-home --home-dir /data themetag && install --directory --owner themetag /data
USER 1000
WORKDIR /data
# The home folder takes the encoder, which is downloaded and converted on first use.
ENV PATH=/opt/themetag/bin:$PATH HOME=/data THEMETAG_LIBRARY=/data/library
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["themetag"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
