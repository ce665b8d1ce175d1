FROM python:3.13-slim
WORKDIR /source
COPY pyproject.toml requirements.lock README.md ./
COPY design design
COPY analysis analysis
COPY migrations migrations
COPY service service
RUN pip install --no-cache-dir --constraint requirements.lock .
RUN useradd --create-home panelwise
USER panelwise
WORKDIR /home/panelwise
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health')"]
CMD ["panelwise", "serve", "--host", "0.0.0.0"]
