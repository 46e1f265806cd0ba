# What the API and the workers share, on the server and on other machines. It is not run by itself.
services:
  reader:
    # A name with no value is passed on only where it is set. Seasift takes an empty one as not set.
    environment:
      SEASIFT_LEASE_S:
      SEASIFT_STALL_S:
      SEASIFT_PROVIDER:
      SEASIFT_REQUESTER_PAYS:
      AWS_ACCESS_KEY_ID:
      AWS_SECRET_ACCESS_KEY:
      AWS_SESSION_TOKEN:
      AWS_PROFILE:
      AWS_ROLE_ARN:
      AWS_ROLE_SESSION_NAME:
      AWS_CONTAINER_CREDENTIALS_FULL_URI:
      AWS_CONTAINER_AUTHORIZATION_TOKEN:
      AWS_DEFAULT_REGION: # without one, boto3 takes the profile's, or us-east-1
      AWS_ENDPOINT_URL:
      AWS_ENDPOINT_URL_S3:
      AWS_ENDPOINT_URL_STS:
      AWS_IGNORE_CONFIGURED_ENDPOINT_URLS:
      AWS_USE_DUALSTACK_ENDPOINT:
      AWS_USE_FIPS_ENDPOINT:
      AWS_STS_REGIONAL_ENDPOINTS:
      AWS_S3_US_EAST_1_REGIONAL_ENDPOINT:
      AWS_S3_DISABLE_EXPRESS_SESSION_AUTH:
      AWS_EC2_METADATA_DISABLED:
      AWS_EC2_METADATA_V1_DISABLED:
      AWS_EC2_METADATA_SERVICE_ENDPOINT:
      AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE:
      AWS_METADATA_SERVICE_TIMEOUT:
      AWS_METADATA_SERVICE_NUM_ATTEMPTS:
      GS_ACCESS_KEY_ID:
      GS_SECRET_ACCESS_KEY:
      GS_ENDPOINT_URL:
      # These name files of the machine, which are mounted below.
      AWS_CA_BUNDLE: ${AWS_CA_BUNDLE:+/etc/seasift/ca-bundle}
      AWS_CONFIG_FILE: ${AWS_CONFIG_FILE:+/etc/seasift/config}
      AWS_SHARED_CREDENTIALS_FILE: ${AWS_SHARED_CREDENTIALS_FILE:+/etc/seasift/credentials}
      AWS_WEB_IDENTITY_TOKEN_FILE: ${AWS_WEB_IDENTITY_TOKEN_FILE:+/etc/seasift/web-identity-token}
    volumes:
      - &mount
        type: bind
        source: ${RECORDINGS:-./no-recordings}
        target: /recordings
        read_only: true
        bind: {create_host_path: false} # a mistyped path is an error, not an empty archive
      - <<: *mount
        source: ${AWS_CA_BUNDLE:-/dev/null}
        target: /etc/seasift/ca-bundle
      - <<: *mount
        source: ${AWS_CONFIG_FILE:-/dev/null}
        target: /etc/seasift/config
      - <<: *mount
        source: ${AWS_SHARED_CREDENTIALS_FILE:-/dev/null}
        target: /etc/seasift/credentials
      - <<: *mount
        source: ${AWS_WEB_IDENTITY_TOKEN_FILE:-/dev/null}
        target: /etc/seasift/web-identity-token
