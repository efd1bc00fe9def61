package dev.millrace.gpu.internal.train;

import ai.djl.Model;
import dev.millrace.features.Features;
import dev.millrace.gpu.Gate;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.time.Duration;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * When and how a trainer saves.
 *
 * @param snapshot where snapshots go, given the folder of the checkpoints
 * @param largestCopy a larger checkpoint is written with no copy, while training waits
 * @param architecture builds the network that a gate loads the served weights into; null for one that a snapshot names
 */
public record SavingSettings(
        long everySteps,
        Duration everyTime,
        long largestCopy,
        boolean deltas,
        @Nullable UnaryOperator<Path> snapshot,
        @Nullable Gate gate,
        @Nullable Function<Features, Model> architecture) {
    /** In a container, of its limit. */
    public static long usualLargestCopy() {
        return ManagementFactory.getPlatformMXBean(com.sun.management.OperatingSystemMXBean.class)
                        .getTotalMemorySize()
                / 8;
    }
}
