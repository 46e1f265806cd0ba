#cloud-config
# User data for a worker VM on Ubuntu 24.04. Fill in the empty values; docs/service.md explains them.
package_update: true
packages: [docker.io, docker-buildx, docker-compose-v2, git]

write_files:
  - path: /etc/seasift.env
    permissions: "0600"
    content: |
      # Where to clone Seasift from, and the server's own commit (git rev-parse HEAD).
      REPOSITORY=
      COMMIT=
      # As in the server's .env.
      SEASIFT_ADDRESS=
      POSTGRES_PASSWORD=
      REDIS_PASSWORD=
      # Add the server's other SEASIFT_*, AWS_* and GS_* lines that workers take. An instance role needs no keys.
      # For an S3 server whose certificate a private authority signed, uncomment this and fill in the file below.
      #AWS_CA_BUNDLE=/etc/seasift-ca.pem
  - path: /etc/seasift-ca.pem
    permissions: "0644"
    content: |
      # The authority's certificate, from its BEGIN line to its END line.

runcmd:
  - |
    set -e
    . /etc/seasift.env
    git clone "${REPOSITORY:?set it in the user data}" /opt/seasift
    cd /opt/seasift
    git checkout --detach "${COMMIT:?set it in the user data}"
    docker compose -f deploy/worker.yml --env-file /etc/seasift.env up -d --build
