package dev.millrace.kafka.internal.reading;

import java.util.Map;
import org.apache.kafka.common.Metric;
import org.apache.kafka.common.MetricName;

/** Tells when a consumer has lost a connection and made another, behind which the log may be a different one. Only its metrics say so. */
final class Reconnections {
    private final Metric created;
    private final Metric closed;
    private Object createdBefore;
    private Object closedBefore;

    Reconnections(Map<MetricName, ? extends Metric> metrics) {
        created = find(metrics, "connection-creation-total");
        closed = find(metrics, "connection-close-total");
        createdBefore = created.metricValue();
        closedBefore = closed.metricValue();
    }

    /** Since the last time that it said so. Attempts that fail count only as closed, and bring no records. */
    boolean haveHappened() {
        Object createdNow = created.metricValue();
        Object closedNow = closed.metricValue();
        if (createdNow.equals(createdBefore) || closedNow.equals(closedBefore)) {
            return false;
        }
        createdBefore = createdNow;
        closedBefore = closedNow;
        return true;
    }

    private static Metric find(Map<MetricName, ? extends Metric> metrics, String name) {
        return metrics.values().stream()
                .filter(metric -> metric.metricName().name().equals(name)
                        && metric.metricName().group().equals("consumer-metrics"))
                .findFirst()
                .orElseThrow(
                        () -> new LinkageError("This version of kafka-clients is not supported: it has no " + name));
    }
}
