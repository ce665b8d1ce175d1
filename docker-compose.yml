# Put POSTGRES_PASSWORD in a file named .env, then: docker compose up --detach
# The first admin: docker compose exec panelwise panelwise user add NAME --role admin
services:
  panelwise:
    build: .
    restart: unless-stopped
    init: true
    ports:
      - "127.0.0.1:8000:8000"
    environment:
      PANELWISE_DATABASE_URL: postgresql://panelwise@database/panelwise
      # Apart from the URL, so that the password may hold any character.
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
      PANELWISE_PUBLIC_URL: ${PANELWISE_PUBLIC_URL:-}
      PANELWISE_SMTP_URL: ${PANELWISE_SMTP_URL:-}
      PANELWISE_MAIL_FROM: ${PANELWISE_MAIL_FROM:-}
      PANELWISE_TRUSTED_PROXIES: ${PANELWISE_TRUSTED_PROXIES:-}
    depends_on:
      database:
        condition: service_healthy

  database:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: panelwise
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes:
      - data:/var/lib/postgresql/data
    healthcheck:
      test: ["CMD", "pg_isready", "--host", "127.0.0.1", "--username", "panelwise"]
      interval: 2s
      retries: 30

volumes:
  data:
