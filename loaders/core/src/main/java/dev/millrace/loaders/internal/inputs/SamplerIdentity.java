package dev.millrace.loaders.internal.inputs;

import dev.millrace.loaders.Init;
import dev.millrace.loaders.RebuildException;
import dev.millrace.sampling.BatchSampler;
import dev.millrace.sampling.Sampler;
import dev.millrace.sampling.internal.Divisible;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Names a user's batch sampler in saved state by its class and by those of its arguments that are settings. */
final class SamplerIdentity {
    private SamplerIdentity() {}

    static String of(BatchSampler sampler) {
        if (sampler instanceof Divisible || sampler.getClass().isHidden()) {
            return sampler.identity();
        }
        try {
            return Init.of(sampler).arguments().stream()
                    .map(argument -> of(argument.value()))
                    .collect(Collectors.joining(", ", sampler.identity() + "(", ")"));
        } catch (RebuildException e) {
            return sampler.identity(); // Its arguments are unknown, which only matters for sharding.
        }
    }

    private static String of(@Nullable Object value) {
        if (value instanceof Sampler sampler) {
            return sampler.identity();
        }
        if (value instanceof BatchSampler sampler) {
            return of(sampler);
        }
        boolean setting = value instanceof Integer
                || value instanceof Long
                || value instanceof Double
                || value instanceof Float
                || value instanceof Boolean
                || value instanceof Enum;
        return setting ? String.valueOf(value) : "_";
    }
}
