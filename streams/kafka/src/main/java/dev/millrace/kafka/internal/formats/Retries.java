package dev.millrace.kafka.internal.formats;

import dev.millrace.internal.Shown;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.streams.SourceException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Calls the user's code again while a service that it needs is out, and then ends the run. No policy may skip a record for that. */
public record Retries(Duration patience) {
    private static final Logger LOG = LoggerFactory.getLogger(KafkaSource.class);
    private static final long LONGEST_PAUSE_MILLIS = 50;

    /** Throws what the call threw, if that is no outage. */
    <T> T call(String what, Callable<T> call, Predicate<Exception> isOutage) throws Exception {
        long started = System.nanoTime();
        for (long pause = 1; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MILLIS)) {
            try {
                return call.call();
            } catch (SourceException | InterruptedException e) {
                throw e;
            } catch (Exception e) {
                if (!isOutage.test(e)) {
                    throw e;
                }
                if (System.nanoTime() - started > patience.toNanos()) {
                    throw new SourceException(
                            "%s failed for %d s, which is not the record's fault: %s. Where a record is to blame, throw a DataException for it"
                                    .formatted(what, patience.toSeconds(), e),
                            e);
                }
                if (pause == 1) {
                    LOG.warn(
                            "{} failed, and is tried again for {} s: {}",
                            what,
                            patience.toSeconds(),
                            Shown.message(e.toString()));
                }
            }
            Thread.sleep(pause);
        }
    }
}
