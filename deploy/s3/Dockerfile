# Garage's own image has no shell for start.sh.
FROM alpine:3.22
COPY --from=dxflrs/garage:v2.2.0 /garage /usr/local/bin/garage
COPY --chown=10001:10001 start.sh /opt/start-s3.sh
# A new volume takes its owner from the folder that it covers.
RUN mkdir /data && chown 10001:10001 /data
USER 10001:10001
