#!/bin/sh
# Gives each secret that docker-compose.yml needs a random value in ./.env, unless it has one.
set -eu
umask 077
touch .env

for name in QA4IE_API_KEY POSTGRES_PASSWORD REDIS_PASSWORD; do
    grep -q "^$name=." .env && continue
    { grep -v "^$name=" .env || true; echo "$name=$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')"; } >.env.new
    mv .env.new .env
done
