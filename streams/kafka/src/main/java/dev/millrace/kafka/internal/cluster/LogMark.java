package dev.millrace.kafka.internal.cluster;

import java.nio.ByteBuffer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.zip.CRC32C;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.jspecify.annotations.Nullable;

/**
 * The last record that was read from a partition. An offset alone cannot tell that a log has lost its tail and grown again. Its text
 * is part of saved state and of commits.
 *
 * @param epoch the leader epoch that wrote it, or -1
 * @param since the first offset that was read
 * @param newest the latest timestamp from there on
 */
public record LogMark(long offset, int epoch, long fingerprint, long since, long newest) {
    private static final Pattern TEXT =
            Pattern.compile("(\\d{1,18}) (-?\\d{1,9}) (\\d{1,10}) (\\d{1,18}) (-?\\d{1,18})");
    /** The longest that {@link #TEXT} reads. */
    private static final long LATEST_TIME = 999_999_999_999_999_999L;

    public static LogMark of(ConsumerRecord<byte[], ByteBuffer> record, long since, long newest) {
        return new LogMark(
                record.offset(),
                record.leaderEpoch().orElse(-1),
                fingerprintOf(record),
                since,
                Math.min(newest, LATEST_TIME));
    }

    public static @Nullable LogMark parse(@Nullable String text) {
        Matcher parts = TEXT.matcher(String.valueOf(text));
        return !parts.matches()
                ? null
                : new LogMark(
                        Long.parseLong(parts.group(1)),
                        Integer.parseInt(parts.group(2)),
                        Long.parseLong(parts.group(3)),
                        Long.parseLong(parts.group(4)),
                        Long.parseLong(parts.group(5)));
    }

    /** A tool that translates commits for another cluster copies their text, which then is for another offset and does not count. */
    public static @Nullable LogMark in(@Nullable OffsetAndMetadata commit) {
        return commit == null || !commit.metadata().startsWith(prefix(commit.offset()))
                ? null
                : parse(commit.metadata().substring(prefix(commit.offset()).length()));
    }

    public static OffsetAndMetadata commit(long offset, @Nullable LogMark mark) {
        return new OffsetAndMetadata(offset, mark == null ? "" : prefix(offset) + mark);
    }

    /** The record must be the one that is now at this offset. */
    public boolean matches(ConsumerRecord<byte[], ByteBuffer> record) {
        return fingerprintOf(record) == fingerprint;
    }

    private static String prefix(long committed) {
        return "millrace " + committed + ": ";
    }

    private static long fingerprintOf(ConsumerRecord<byte[], ByteBuffer> record) {
        CRC32C checksum = new CRC32C();
        checksum.update(ByteBuffer.allocate(Long.BYTES).putLong(0, record.timestamp()));
        if (record.key() != null) {
            checksum.update(record.key());
        }
        if (record.value() != null) {
            checksum.update(record.value().duplicate());
        }
        return checksum.getValue();
    }

    @Override
    public String toString() {
        return offset + " " + epoch + " " + fingerprint + " " + since + " " + newest;
    }
}
