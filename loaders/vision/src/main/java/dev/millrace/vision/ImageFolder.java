package dev.millrace.vision;

import dev.millrace.loaders.Dataset;
import dev.millrace.rows.DataException;
import dev.millrace.sampling.internal.Seeds;
import dev.millrace.streams.SourceException;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileVisitOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.BasicFileAttributes;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.ToLongFunction;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A folder with a folder of images for each class, to any depth. Classes are numbered in order of name. Hidden files and folders
 * are left out, and so are files that are not named as images. An {@link ImagePipeline} gives the columns {@code image} and {@code label}.
 */
public final class ImageFolder implements Dataset<ImageFolder.ImageFile> {
    private static final Logger LOG = LoggerFactory.getLogger(ImageFolder.class);
    /** With those that cannot be decoded, so that they are errors and do not go missing. */
    private static final Pattern IMAGE =
            Pattern.compile("(?is).*\\.(jpe?g|jpe|jfif|png|webp|bmp|gif|tiff?|heic|heif|avif|p[pgb]m)");

    /** Also what macOS and Synology leave beside images. */
    private static final Pattern HIDDEN = Pattern.compile("(?s)\\..*|__MACOSX|@eaDir");

    private static final Pattern SPLIT = Pattern.compile("(?i)train(ing)?|val(id(ation)?)?|test(ing)?");

    private static final long MAX_FILE_BYTES = 1L << 30;

    private final List<String> classes;
    private final List<Listed> files;

    /** One row. */
    public record ImageFile(Path file, byte[] bytes, long label) {}

    /** The path is kept, since a name that the locale cannot spell does not lead back to its file. */
    private record Listed(Path path, String name, int label, long bytes, long modified) {}

    private ImageFolder(Path root, List<String> classes) {

        this.classes = List.copyOf(classes);
        List<Listed> found = new ArrayList<>();
        for (String name : classesIn(root)) {
            if (!classes.contains(name)) {
                throw new SourceException(root + " has the class \"" + name + "\", which is not among those given");
            }
            int before = found.size();
            list(root, root.resolve(name), classes.indexOf(name), found);
            if (found.size() == before) {
                LOG.warn("{} counts as a class, and has no file that is named as an image", root.resolve(name));
            }
        }
        if (found.isEmpty()) {
            throw new SourceException(
                    "Found no image in a folder of " + root + "; each class needs a folder of its own");
        }
        if (visible(root).stream().anyMatch(path -> isImage(path.toString()) && !Files.isDirectory(path))) {
            LOG.warn("The images directly in {} have no class, and are left out", root);
        }
        files = found.stream()
                .sorted(Comparator.comparingInt(Listed::label)
                        .thenComparing(Listed::name)
                        .thenComparing(Listed::path))
                .toList();
    }

    /** Lists the images under a folder. They are read only when a loader asks for them. */
    public static ImageFolder of(Path root) {
        List<String> classes = classesIn(root);
        if (!classes.isEmpty() && classes.stream().allMatch(SPLIT.asMatchPredicate())) {
            throw new SourceException("%s holds the splits %s, not classes; read each of those folders by itself"
                    .formatted(root, classes));
        }
        return new ImageFolder(root, classes);
    }

    /** Numbers the classes as another folder's {@link #classes()}, so that a validation folder may lack some. */
    public static ImageFolder of(Path root, List<String> classes) {
        return new ImageFolder(root, classes);
    }

    /** Whether a file directly in one of the folder's folders is named as an image. */
    public static boolean isOne(Path root) {
        return Files.isDirectory(root)
                && classesIn(root).stream()
                        .flatMap(name -> visible(root.resolve(name)).stream())
                        .anyMatch(path -> isImage(path.toString()));
    }

    /** Returns the classes' names, by label. */
    public List<String> classes() {
        return classes;
    }

    /** Returns each row's label, for a stratified split or a balanced sampler. */
    public long[] labels() {
        return files.stream().mapToLong(Listed::label).toArray();
    }

    @Override
    public long size() {
        return files.size();
    }

    @Override
    public ImageFile get(long index) {
        Listed listed = files.get(Math.toIntExact(index));
        return new ImageFile(listed.path, read(listed.path), listed.label);
    }

    static byte[] read(Path file) {
        try {
            if (Files.size(file) > MAX_FILE_BYTES) {
                throw new DataException(file + " is larger than 1 GiB");
            }
            return Files.readAllBytes(file);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Override
    public String identity() {
        return "%d images #%016x"
                .formatted(size(), hash(file -> Seeds.mix(Seeds.mix(file.name.hashCode(), file.label), file.bytes)));
    }

    @Override
    public String contentVersion() {
        return identity() + " " + hash(Listed::modified);
    }

    private long hash(ToLongFunction<Listed> of) {
        return files.stream().mapToLong(of).reduce(0, Seeds::mix);
    }

    private static void list(Path root, Path folder, int label, List<Listed> found) {
        try (Stream<Path> paths = Files.walk(folder, FileVisitOption.FOLLOW_LINKS)) {
            paths.filter(path -> isImage(path.toString()) && !Files.isDirectory(path))
                    .forEach(path -> {
                        String name = root.relativize(path).toString().replace(File.separatorChar, '/');
                        if (Stream.of(name.split("/", -1)).noneMatch(HIDDEN.asMatchPredicate())) {
                            found.add(listed(path, name, label));
                        }
                    });
        } catch (IOException | UncheckedIOException e) {
            throw new SourceException("Cannot list " + folder + ": " + e, e);
        }
    }

    private static Listed listed(Path path, String name, int label) {
        try {
            BasicFileAttributes file = Files.readAttributes(path, BasicFileAttributes.class);
            return new Listed(
                    path, name, label, file.size(), file.lastModifiedTime().toMillis());
        } catch (IOException e) {
            return new Listed(path, name, label, 0, 0); // A broken link, say, which will be a bad record.
        }
    }

    /** Whether a file of this name is taken for a picture. */
    public static boolean isImage(String name) {
        return IMAGE.matcher(name).matches();
    }

    private static String classOf(Path folder) {
        String name = folder.getFileName().toString();
        if (name.contains("\uFFFD")) {
            throw new SourceException(
                    "The name of " + folder + " cannot be read in this locale; set LC_ALL=C.UTF-8, or rename it");
        }
        return name;
    }

    private static List<String> classesIn(Path root) {
        return visible(root).stream()
                .filter(Files::isDirectory)
                .map(ImageFolder::classOf)
                .sorted()
                .toList();
    }

    private static List<Path> visible(Path folder) {
        try (Stream<Path> paths = Files.list(folder)) {
            return paths.filter(path ->
                            !HIDDEN.matcher(path.getFileName().toString()).matches())
                    .toList();
        } catch (IOException e) {
            throw new SourceException("Cannot list " + folder + ": " + e, e);
        }
    }
}
