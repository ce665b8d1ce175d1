# The R side of benchmarks/models.py. Usage: Rscript models_peers.R MODEL TABLE.csv
# Prints lines of name,value. Columns x0, x1, ... are the design matrix.
arguments <- commandArgs(trailingOnly = TRUE)
table <- read.csv(arguments[2])
columns <- paste(grep("^x", names(table), value = TRUE), collapse = " + ")
if (arguments[1] == "glmer") {
  suppressMessages(library(lme4))
  formula <- as.formula(paste("chosen ~ 0 +", columns, "+ (1 | expert)"))
  time <- system.time(fit <- glmer(formula, table, binomial, nAGQ = 15))
  estimates <- c(fixef(fit), getME(fit, "theta"))
} else if (arguments[1] == "clmm") {
  suppressMessages(library(ordinal))
  table <- transform(table, chosen = ordered(chosen), expert = factor(expert))
  formula <- as.formula(paste("chosen ~", columns, "+ (1 | expert)"))
  time <- system.time(fit <- clmm(formula, data = table, nAGQ = 15))
  estimates <- c(coef(fit), sqrt(VarCorr(fit)$expert[1]))
} else {
  suppressMessages(library(mlogit))
  indexed <- dfidx(table, idx = c("answer", "option"))
  nests <- list(first = c("0", "1"), second = c("2", "3"))
  formula <- as.formula(paste("chosen ~", columns, "| 0"))
  time <- system.time(
    fit <- mlogit(formula, indexed, nests = nests, tol = 1e-12, ftol = 1e-14, steptol = 1e-14)
  )
  estimates <- coef(fit)
}
cat(sprintf("seconds,%.6f\n", time[["user.self"]] + time[["sys.self"]]))
cat(sprintf("log_likelihood,%.8f\n", as.numeric(logLik(fit))))
cat(sprintf("estimate,%.8f\n", estimates), sep = "")
