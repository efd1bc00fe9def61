package dev.millrace.vision.internal.shards;

import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveInputStream;
import org.apache.commons.compress.archivers.tar.TarConstants;
import org.jspecify.annotations.Nullable;

/** A tar stream that ends only where the archive was meant to. Commons Compress takes any missing or blank header for the end. */
final class WholeTar extends TarArchiveInputStream {
    /** Tar pads to 10 KiB by default. Far more zeros are a file that was allocated and never filled. */
    private static final int MOST_PADDING = 64 << 10;

    private boolean endIsMarked;

    WholeTar(InputStream bytes) {
        super(bytes, TarConstants.DEFAULT_RCDSIZE, StandardCharsets.UTF_8.name());
    }

    @Override
    protected boolean isEOFRecord(byte @Nullable [] header) {
        boolean end = super.isEOFRecord(header);
        endIsMarked |= end && header != null;
        return end;
    }

    @Override
    public @Nullable TarArchiveEntry getNextEntry() throws IOException {
        TarArchiveEntry entry = super.getNextEntry();
        if (entry == null) {
            checkEnd();
        }
        return entry;
    }

    /** Reading to the very end also has gzip verify its checksum. */
    private void checkEnd() throws IOException {
        byte[] rest = in.readNBytes(MOST_PADDING + 1);
        if (Arrays.mismatch(rest, new byte[rest.length]) >= 0) {
            throw new IOException("it goes on after its end mark, so it is damaged or several archives in one file");
        }
        if (!endIsMarked || rest.length > MOST_PADDING) {
            throw new IOException(
                    "it is cut short: " + (endIsMarked ? "it ends in over 64 KiB of zeros" : "it has no end mark"));
        }
    }
}
