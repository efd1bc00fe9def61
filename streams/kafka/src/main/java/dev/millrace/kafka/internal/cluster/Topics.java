package dev.millrace.kafka.internal.cluster;

import java.util.List;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Which topics a source reads: those named, in order of name, or those that match a pattern. */
public record Topics(List<String> names, @Nullable Pattern pattern) {
    /** Returns the rank, before taking the remainder, that gets a topic's first partition. It never changes for a source. */
    int firstRank(String topic) {
        return pattern == null ? names.indexOf(topic) : topic.hashCode() & 0xFFFF;
    }

    public boolean includes(String topic) {
        return pattern == null ? names.contains(topic) : pattern.matcher(topic).matches();
    }

    @Override
    public String toString() {
        return pattern != null
                ? "topic matching " + pattern
                : (names.size() == 1 ? "topic " : "topics ") + String.join(", ", names);
    }
}
