package dev.millrace.loaders.internal.run;

import dev.millrace.loaders.DataLoader;
import java.time.Duration;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs what a loader is waiting for when its consumer has had no batch for long, and again each time that doubles. */
final class StallWarning {
    private static final Logger LOG = LoggerFactory.getLogger(DataLoader.class);

    private final Duration patience;
    private final Meter meter;
    private final Supplier<String> waitingFor;
    private Duration reported = Duration.ZERO;

    StallWarning(Duration patience, Meter meter, Supplier<String> waitingFor) {
        this.patience = patience;
        this.meter = meter;
        this.waitingFor = waitingFor;
    }

    Duration interval() {
        return patience.dividedBy(4).plusMillis(1);
    }

    void check() {
        Duration waiting = meter.waiting();
        if (waiting.compareTo(reported) < 0) {
            reported = Duration.ZERO;
        }
        if (waiting.compareTo(patience) >= 0 && waiting.compareTo(reported.multipliedBy(2)) >= 0) {
            reported = waiting;
            LOG.warn("No batch for {} s; waiting for {}", waiting.toSeconds(), waitingFor.get());
        }
    }
}
