package dev.millrace.kafka;

import dev.millrace.rows.Split;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.common.TopicPartition;

/**
 * A partition as the broker has it now.
 *
 * @param split named after the topic's id, so that a position never applies to a topic that was made again
 * @param chosen where the setting startAt points
 * @param start where reading begins if nothing has been read before: at the commit, if there is one
 * @param committed the group's offset, or -1
 */
record Partition(TopicPartition id, Split split, long earliest, long latest, long chosen, long start, long committed) {
    private static final Pattern NAME = Pattern.compile("(.*)-(\\d+)@[\\w-]+");

    static Split splitOf(TopicPartition id, String suffix, int number) {
        return Split.whole(
                id + "@" + suffix, "topic " + id.topic() + ", partition " + id.partition() + ", offset ", number);
    }

    /** Returns the partition that a split of this source stands for. */
    static Optional<TopicPartition> idOf(Split split) {
        Matcher name = NAME.matcher(split.name());
        return name.matches()
                ? Optional.of(new TopicPartition(name.group(1), Integer.parseInt(name.group(2))))
                : Optional.empty();
    }

    @Override
    public String toString() {
        return "topic " + id.topic() + ", partition " + id.partition();
    }
}
