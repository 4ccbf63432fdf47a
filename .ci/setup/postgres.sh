#!/bin/sh
# Installs PostgreSQL's programs, and openssl to make a certificate. The tests start servers of their own.
set -eu

if [ -x "$(pg_config --bindir 2>/dev/null)/initdb" ] && command -v openssl >/dev/null; then
    exit 0
fi
apt-get update -qq
export DEBIAN_FRONTEND=noninteractive
apt-get install -y -qq --no-install-recommends postgresql-common openssl
# Otherwise the package makes a cluster, and starts it.
mkdir -p /etc/postgresql-common/createcluster.d
echo 'create_main_cluster = false' >/etc/postgresql-common/createcluster.d/none.conf
apt-get install -y -qq --no-install-recommends postgresql
