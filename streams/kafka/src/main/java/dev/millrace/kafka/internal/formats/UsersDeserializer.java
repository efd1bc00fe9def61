package dev.millrace.kafka.internal.formats;

import static java.util.Objects.requireNonNull;

import dev.millrace.rows.DataException;
import dev.millrace.streams.RowFunction;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.ClosedChannelException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.errors.AuthenticationException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.CorruptRecordException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.serialization.Deserializer;
import org.jspecify.annotations.Nullable;

/** Decodes with a user's deserializer, and tells a bad record from a schema registry or key service that is out. */
public final class UsersDeserializer<T> implements RowFunction<ConsumerRecord<byte[], ByteBuffer>, T> {
    private static final List<Class<? extends Exception>> OUTAGES = List.of(
            RetriableException.class,
            AuthenticationException.class,
            AuthorizationException.class,
            InterruptedIOException.class,
            ClosedChannelException.class,
            SSLException.class,
            TimeoutException.class);
    /** The statuses with which a registry answers for an id that it has never had. */
    private static final List<Integer> OF_THE_RECORD = List.of(400, 404, 422);

    /** These throw a plain IOException for damaged bytes. */
    private static final Pattern CODECS = Pattern.compile("(?i)snappy|lz4|zstd|zip|compress|\\.avro\\.|protobuf");

    /** Until one record has been decoded, nothing shows that the deserializer works, so any failure is tried again for this long. */
    private static final long FIRST_TRIES_NANOS = Duration.ofSeconds(3).toNanos();

    private final Deserializer<T> deserializer;
    private final Retries retries;

    /** Shared by the deserializers of a pool, so that a new one can tell an outage too. */
    private final AtomicReference<@Nullable ConsumerRecord<byte[], ByteBuffer>> lastGood;

    private @Nullable Long firstFailedAt;

    public UsersDeserializer(Deserializer<T> deserializer, Retries retries) {
        this(deserializer, retries, new AtomicReference<>());
    }

    private UsersDeserializer(
            Deserializer<T> deserializer,
            Retries retries,
            AtomicReference<@Nullable ConsumerRecord<byte[], ByteBuffer>> lastGood) {
        this.lastGood = lastGood;
        this.deserializer = deserializer;
        this.retries = retries;
    }

    /** There are never more deserializers than there have been calls at once. */
    public static <T> PollFormat<T> pooled(Supplier<? extends Deserializer<T>> deserializers, Retries retries) {
        Queue<UsersDeserializer<T>> idle = new ConcurrentLinkedQueue<>();
        AtomicReference<@Nullable ConsumerRecord<byte[], ByteBuffer>> lastGood = new AtomicReference<>();
        return PollFormat.byRecord(record -> {
            UsersDeserializer<T> own = idle.poll();
            if (own == null) {
                Deserializer<T> made = retries.call(
                        "Making a deserializer",
                        () -> requireNonNull(deserializers.get(), "the function returned null"),
                        anyFailure -> true);
                own = new UsersDeserializer<>(made, retries, lastGood);
            }
            try {
                return own.apply(record);
            } finally {
                idle.add(own);
            }
        });
    }

    @Override
    public T apply(ConsumerRecord<byte[], ByteBuffer> record) throws Exception {
        synchronized (deserializer) {
            T value = retries.call("The deserializer", () -> decode(record), this::isOutage);
            lastGood.setRelease(record);
            return value;
        }
    }

    private T decode(ConsumerRecord<byte[], ByteBuffer> record) {
        return deserializer.deserialize(record.topic(), record.headers(), PollFormat.bytesOf(record.value()));
    }

    private boolean isOutage(Exception failure) {
        List<Throwable> causes = Stream.<Throwable>iterate(failure, Objects::nonNull, Throwable::getCause)
                .limit(20)
                .toList();
        if (causes.stream().anyMatch(DataException.class::isInstance)) {
            return false;
        }
        ConsumerRecord<byte[], ByteBuffer> good = lastGood.get();
        return causes.stream().anyMatch(UsersDeserializer::isOfAService) || (good == null ? isEarly() : failsOn(good));
    }

    private boolean isEarly() {
        long since = firstFailedAt != null ? firstFailedAt : System.nanoTime();
        firstFailedAt = since;
        return System.nanoTime() - since
                < Math.min(FIRST_TRIES_NANOS, retries.patience().toNanos() / 2);
    }

    /** Parsers throw subclasses of IOException, and HTTP clients the class itself or one of java.net. */
    private static boolean isOfAService(Throwable cause) {
        return (OUTAGES.stream().anyMatch(type -> type.isInstance(cause)) && !(cause instanceof CorruptRecordException))
                || (cause.getClass() == IOException.class
                        && Stream.of(cause.getStackTrace())
                                .limit(1)
                                .noneMatch(frame ->
                                        CODECS.matcher(frame.getClassName()).find()))
                || (cause instanceof IOException && cause.getClass().getName().startsWith("java.net."))
                || hasStatusOfAnOutage(cause);
    }

    /** As Confluent's RestClientException has, which is not on this class path. */
    private static boolean hasStatusOfAnOutage(Throwable cause) {
        try {
            return cause.getClass().getMethod("getStatus").invoke(cause) instanceof Integer status
                    && status >= 400
                    && !OF_THE_RECORD.contains(status);
        } catch (ReflectiveOperationException e) {
            return false;
        }
    }

    private boolean failsOn(ConsumerRecord<byte[], ByteBuffer> good) {
        try {
            var unused = decode(good);
            return false;
        } catch (RuntimeException e) {
            return true;
        }
    }
}
