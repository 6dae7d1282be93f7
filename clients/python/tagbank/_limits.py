"""The server's limits, as in common/image_limits.h."""

MAX_IMAGE_BYTES = 64 << 20
MAX_MESSAGE_BYTES = MAX_IMAGE_BYTES + (4 << 20)

# Pixels up to this size are sent uncompressed. The rest is room for a header and a colour profile.
MAX_RAW_BYTES = MAX_IMAGE_BYTES - (4 << 20)
