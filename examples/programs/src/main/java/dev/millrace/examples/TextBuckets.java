package dev.millrace.examples;

import ai.djl.huggingface.tokenizers.HuggingFaceTokenizer;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import dev.millrace.gpu.DeviceBatch;
import dev.millrace.gpu.DeviceBatches;
import dev.millrace.gpu.DeviceColumn;
import dev.millrace.gpu.DeviceOptions;
import dev.millrace.loaders.DataLoader;
import dev.millrace.rows.Padding;
import dev.millrace.streams.StreamSource;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.IntStream;

/** Text through a Hugging Face tokenizer, into padded batches of rows that have similar lengths. */
public final class TextBuckets {
    private static final int PAD_ID = 0;
    private static final String TINY_TOKENIZER = """
            {"version": "1.0", "added_tokens": [], "normalizer": {"type": "Lowercase"}, "pre_tokenizer": {"type": "Whitespace"},
             "model": {"type": "WordLevel", "unk_token": "[UNK]", "vocab": {"[PAD]": 0, "[UNK]": 1, "very": 2, "good": 3}}}""";

    private TextBuckets() {}

    public static void main(String[] args) throws IOException {
        Path tokenizer = Files.writeString(Files.createTempFile("tokenizer", ".json"), TINY_TOKENIZER);
        List<Review> reviews = IntStream.range(0, 30)
                .mapToObj(n -> new Review("Very ".repeat(n % 15) + "good", 1 + n % 5))
                .toList();
        try (NDManager manager = NDManager.newBaseManager()) {
            run(
                    tokenizer,
                    reviews,
                    100,
                    manager,
                    arrays -> System.out.println("Ids of shape " + arrays.head().getShape()));
        }
    }

    public record Review(String text, long stars) {}

    /** Gives each step the token ids, their mask and the labels. No batch has more than {@code maxTokens} ids, padding included. */
    public static void run(
            Path tokenizerJson, Iterable<Review> reviews, int maxTokens, NDManager manager, Consumer<NDList> step)
            throws IOException {
        // The loader pads each batch, and a text that is too long should be an error and not be cut in silence.
        try (var tokenizer =
                HuggingFaceTokenizer.newInstance(tokenizerJson, Map.of("padding", "false", "truncation", "false"))) {
            var loader = DataLoader.from(StreamSource.of(reviews))
                    .map(review -> Map.of("ids", tokenizer.encode(review.text()).getIds(), "stars", review.stars()))
                    .shuffle(42)
                    .buckets("ids", maxTokens)
                    .build();
            var options = DeviceOptions.of(DeviceColumn.padded("ids", Padding.with(PAD_ID)), DeviceColumn.of("stars"));

            try (var batches = DeviceBatches.open(loader, manager, options)) {
                for (DeviceBatch batch : batches) {
                    step.accept(batch.get(List.of("ids", "ids_mask", "stars")));
                }
            }
        }
    }
}
