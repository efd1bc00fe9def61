package dev.millrace.kafka.internal.cluster;

import dev.millrace.rows.Split;
import dev.millrace.streams.internal.ledger.TrackedSplit;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.TopicPartition;
import org.jspecify.annotations.Nullable;

/**
 * A partition as the broker has it now.
 *
 * @param split named after the topic's id, so that a position never applies to a topic that was made again
 * @param latest the end of what can be read, which an open transaction holds back
 * @param written the end of all records
 * @param chosen where the setting startAt points
 * @param start where reading begins if nothing has been read before: at the commit, if there is one
 * @param committed whether the group has a commit
 * @param mark what that commit says of the log
 */
public record Partition(
        TopicPartition id,
        TrackedSplit split,
        long earliest,
        long latest,
        long written,
        long chosen,
        long start,
        boolean committed,
        @Nullable LogMark mark) {
    private static final Pattern NAME = Pattern.compile("(.*)-(\\d+)@[\\w-]+");

    public static TrackedSplit splitOf(TopicPartition id, String suffix, int number) {
        return TrackedSplit.whole(id + "@" + suffix, nameOf(id) + ", offset ", number);
    }

    /** Returns the partition that a split of this source stands for. */
    public static Optional<TopicPartition> idOf(Split split) {
        Matcher name = NAME.matcher(split.name());
        return name.matches()
                ? Optional.of(new TopicPartition(name.group(1), Integer.parseInt(name.group(2))))
                : Optional.empty();
    }

    public static String nameOf(TopicPartition id) {
        return "topic " + id.topic() + ", partition " + id.partition();
    }
}
