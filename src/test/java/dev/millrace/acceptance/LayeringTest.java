package dev.millrace.acceptance;

import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import ai.djl.ndarray.NDArray;
import com.tngtech.archunit.core.domain.JavaAccess;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaCodeUnit;
import com.tngtech.archunit.core.domain.JavaModifier;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.library.dependencies.SliceRule;
import dev.millrace.Internal;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LayeringTest {
    /** The packages of each module, lowest first. */
    private static final List<List<String>> LAYERS = List.of(
            List.of("sampling"),
            List.of("rows", "spi", "streams", "internal"),
            List.of("testkit"),
            List.of("kafka"),
            List.of("files"),
            List.of("features", "loaders"),
            List.of("vision"),
            List.of("xgboost"),
            List.of("s3"),
            List.of("cluster"),
            List.of("gpu"),
            List.of("notebook"),
            List.of("cli"),
            List.of("examples"),
            List.of("bench"));

    private static final JavaClasses CLASSES = new ClassFileImporter()
            .withImportOption(location -> !location.contains("test-classes"))
            .importPackages("dev.millrace");

    private static String[] packages(Stream<String> names) {
        return names.map(name -> "dev.millrace." + name + "..").toArray(String[]::new);
    }

    private static String[] packages(List<List<String>> layers) {
        return packages(layers.stream().flatMap(List::stream));
    }

    @Test
    void aModule_usesOnlyThoseBelowIt() {
        noClasses()
                .that()
                .resideOutsideOfPackage("dev.millrace")
                .should()
                .resideOutsideOfPackages(packages(LAYERS))
                .check(CLASSES);
        for (int layer = 1; layer < LAYERS.size(); layer++) {
            noClasses()
                    .that()
                    .resideInAnyPackage(packages(LAYERS.subList(0, layer)))
                    .should()
                    .dependOnClassesThat()
                    .resideInAnyPackage(packages(LAYERS.subList(layer, LAYERS.size())))
                    .check(CLASSES);
        }
    }

    @ParameterizedTest
    @CsvSource({
        "reactor.., kafka examples",
        "kafka.., testkit",
        "org.apache.kafka.., kafka testkit examples bench",
        "org.apache.avro.., streams.internal.avro kafka files bench",
        "com.google.protobuf.., kafka gpu.internal.metrics bench",
        "com.squareup.wire.., kafka",
        "ai.djl.., gpu examples bench cli",
        "org.apache.parquet.., files",
        "org.bytedeco.., vision",
        "software.amazon.., s3",
        "ml.dmlc.., xgboost examples bench cli",
        "akka.., streams testkit kafka loaders cluster examples bench.sweep"
    })
    void aHeavyLibrary_staysInItsModules(String library, String users) {
        noClasses()
                .that()
                .resideOutsideOfPackages(packages(Pattern.compile(" ").splitAsStream(users)))
                .should()
                .dependOnClassesThat()
                .resideInAPackage(library)
                .check(CLASSES);
    }

    @Test
    void noReactorType_isInThePublicApi() {
        assertThat(CLASSES.stream()
                        .filter(type -> isApi(type) && !type.getPackageName().endsWith("examples"))
                        .flatMap(type -> type.getCodeUnits().stream())
                        .filter(method -> method.getModifiers().contains(JavaModifier.PUBLIC))
                        .flatMap(method -> method.getAllInvolvedRawTypes().stream()))
                .isNotEmpty()
                .noneMatch(type -> type.getPackageName().startsWith("reactor"));
    }

    private static boolean isInternal(JavaClass type) {
        return type.getPackageName().matches("dev\\.millrace.*\\.internal(\\..*)?")
                || type.isAnnotatedWith(Internal.class)
                || type.getEnclosingClass().filter(LayeringTest::isInternal).isPresent();
    }

    private static boolean isApi(JavaClass type) {
        return type.getModifiers().contains(JavaModifier.PUBLIC)
                && !isInternal(type)
                && type.getEnclosingClass().map(LayeringTest::isApi).orElse(true);
    }

    @Test
    void theApi_namesNoInternalType() {
        assertThat(CLASSES.stream()
                        .filter(LayeringTest::isApi)
                        .flatMap(type -> type.getCodeUnits().stream())
                        .filter(method -> method.getModifiers().contains(JavaModifier.PUBLIC)
                                && !method.isAnnotatedWith(Internal.class))
                        .filter(method ->
                                method.getAllInvolvedRawTypes().stream().anyMatch(LayeringTest::isInternal))
                        .map(JavaCodeUnit::getFullName))
                .isEmpty();
    }

    @Test
    void theExamplesAndTheCommand_useOnlyTheApi() {
        assertThat(CLASSES.stream()
                        .filter(type -> type.getPackageName().matches("dev\\.millrace\\.(examples|notebook|cli)"))
                        .flatMap(type -> type.getAccessesFromSelf().stream())
                        .filter(access -> isInternal(access.getTargetOwner())
                                || access.getTarget().isAnnotatedWith(Internal.class))
                        .map(JavaAccess::getDescription))
                .isEmpty();
    }

    /** DJL's own reads leave a copy and a manager behind on a GPU. */
    @Test
    void onlyOneClass_readsFromADevice() {
        assertThat(CLASSES.stream()
                        .filter(type -> type.getPackageName().startsWith("dev.millrace.gpu"))
                        .flatMap(type -> type.getMethodCallsFromSelf().stream())
                        .filter(
                                call -> call.getTargetOwner().isAssignableTo(NDArray.class)
                                        && call.getName()
                                                .matches(
                                                        "get(Float|Double|Long|Int|Byte|Boolean)|to\\w+Array|toByteBuffer|encode"))
                        .map(call -> call.getOriginOwner().getSimpleName()))
                .containsExactly("Readback");
    }

    /** An API package is a shell over its internal ones, which may use its types, such as {@code Schema} or {@code Dataset}. */
    @Test
    void noPackages_formACycle() {
        slices().matching("dev.millrace.(*)..").should().beFreeOfCycles().check(CLASSES);
        SliceRule rule = slices().matching("dev.millrace.(**)").should().beFreeOfCycles();
        for (String api : LAYERS.stream().flatMap(List::stream).toList()) {
            rule = rule.ignoreDependency(
                    resideInAPackage("dev.millrace." + api + ".internal.."), resideInAPackage("dev.millrace." + api));
        }
        rule.check(CLASSES);
    }

    @Test
    void noPackage_isCrowded() {
        assertThat(CLASSES.stream()
                        .filter(type ->
                                type.isTopLevelClass() && !type.getSimpleName().equals("package-info"))
                        .collect(Collectors.groupingBy(JavaClass::getPackageName, Collectors.counting())))
                .allSatisfy((name, classes) -> assertThat(classes).as(name).isLessThanOrEqualTo(25));
    }

    @Test
    void fewMembersOfTheApi_areInternal() {
        assertThat(CLASSES.stream().filter(type -> type.isAnnotatedWith(Internal.class)))
                .isEmpty();
        assertThat(CLASSES.stream()
                        .filter(LayeringTest::isApi)
                        .flatMap(type -> type.getMembers().stream())
                        .filter(member -> member.isAnnotatedWith(Internal.class)))
                .hasSizeLessThanOrEqualTo(15);
    }

    @Test
    void theExtensionInterfaces_nameNoAkkaType() {
        noClasses()
                .that()
                .resideInAPackage("dev.millrace.spi")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("akka..", "dev.millrace..internal..")
                .check(CLASSES);
    }

    @Test
    void onlyOnePackage_reachesIntoDjl() {
        noClasses()
                .that()
                .resideInAPackage("dev.millrace.gpu..")
                .and()
                .resideOutsideOfPackage("dev.millrace.gpu.internal.djl")
                .should()
                .dependOnClassesThat()
                .belongToAnyOf(Field.class, Method.class, Proxy.class, MethodHandles.class)
                .check(CLASSES);
    }
}
