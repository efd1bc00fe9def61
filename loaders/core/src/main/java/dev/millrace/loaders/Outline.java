package dev.millrace.loaders;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BiConsumer;

/** Says in words what a loader's stages are. */
final class Outline {
    private Outline() {}

    static List<DataLoader.StageInfo> of(Settings settings) {
        List<DataLoader.StageInfo> stages = new ArrayList<>();
        BiConsumer<String, Object> add =
                (name, detail) -> stages.add(new DataLoader.StageInfo(name, detail.toString()));
        Transforms transforms = settings.transforms();
        if (settings.input() instanceof Input.Indexed input) {
            add.accept(
                    "sample",
                    Identity.of(input.whole())
                            + (input.share() == null
                                    ? ""
                                    : ", for " + input.placement().topology()));
            add.accept("load", input.dataset().size() + " rows");
        } else if (settings.input() instanceof Input.Streamed input) {
            add.accept("decode", input.source());
        }
        transforms
                .rowSteps()
                .forEach(step -> add.accept(step.name(), step.setting().strip()));
        if (settings.input() instanceof Input.Streamed input) {
            if (input.seed() != null) {
                add.accept("shuffle", "windows of " + input.window().rows() + " rows, seed " + input.seed());
            }
            Input.Bucketing buckets = input.buckets();
            add.accept(
                    "batch",
                    buckets != null
                            ? buckets.budget().maxTokens() + " tokens by " + buckets.column()
                            : input.batchSize() + " rows");
        }
        add.accept("collate", transforms.collation().declared());
        transforms.batchMaps().forEach(map -> add.accept(map.name(), ""));
        if (transforms.features() != null) {
            add.accept("encode", transforms.features().width() + " features");
        }
        add.accept("prefetch", settings.prefetch() + " batches");
        return List.copyOf(stages);
    }
}
