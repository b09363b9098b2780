# Random formulas on random data, with R's results. Usage: Rscript random.R SEED COUNT

source("describe.R")
source("made_up.R")
arguments <- as.integer(commandArgs(trailingOnly = TRUE))
set.seed(arguments[1])

columns <- c("x", "z", "k", "`body mass`", "größe", "nc.score", "big", "tiny", "g", "h", "f", "o", "flag", "day")
calls <- c(
  "log(z)", "log(z, 2)", "log(base=3, z)", "sqrt(größe)", "exp(-z/10)", "abs(größe)", "I(x^2)", "I(2*x)",
  "I(1/z)", "I(-z^2+x)", "I(k%%2)", "I(z%/%2)", "I(x>5)", "I(x>5&!flag)", "I(z<3|flag)", "I(g=='a')",
  "I(o>='L')", "I(g<'b')", "I(g%in%c('a','C'))", "I(k%in%2:3)", "I(x-mean(x))", "I(z/sd(z,na.rm=T))",
  "I(z*1e5)", "I(z*0.0001)", "poly(x,2)", "poly(x,1)", "poly(z,2,raw=TRUE)", "poly(nc.score,degree=3)",
  "scale(z)", "scale(x,scale=F)", "scale(x,FALSE)", "scale(x,5,2)", "factor(k)", "as.factor(k>2)",
  "factor(k/3>1,labels=c('no','yes'))", "factor(g,c('b','a'))", "factor(k%%3/7)", "factor(o)", "ordered(g)",
  "factor(o,ordered=FALSE)", "factor(flag,lab='v')", "relevel(f,'high')", "relevel(factor(g),ref=2)",
  "as.numeric(o)", "as.numeric(f)", "as.integer(z)", "as.character(k>3)", "round(z)", "round(x,1)",
  "round(`body mass`,-1)", "pmax(x-5,0)", "ifelse(flag,x,0)", "ifelse(z>4,'hi','Lo')", "is.na(z)",
  "cut(x,3)", "cut(z,c(0,2.5,5,Inf))", "cut(k,c(1,3,5),right=FALSE,include.lowest=TRUE)",
  "cut(z,seq(0,9,by=3),labels=c('c','b','a'),ordered_result=TRUE)", "cut(x,quantile(x,c(0,.5,1)))",
  "interaction(f,flag)", "I(g)"
)
pick <- function(values, ...) sample(values, 1, ...)

terms_over <- function(variables, depth) {
  if (depth == 0 || runif(1) < 0.15) return(pick(variables))
  side <- function() sprintf(pick(c("%s", "(%s)")), terms_over(variables, depth - 1))
  if (runif(1) < 0.1) return(sprintf("(%s + %s)^%d", side(), side(), pick(2:3)))
  paste(side(), pick(c("+", ":", "*", "-", "/", "%in%"), prob = c(8, 3, 3, 1.5, 1, 1)), side())
}

for (i in seq_len(arguments[2])) {
  data <- made_up(pick(c(3:12, 20, 20, 30, 30, 45, 45, 60, 60, 130, 130)), missing = pick(c(0, 0, 0.08)))
  variables <- c(sample(columns, 3), sample(calls, pick(0:3)))
  weights <- pick(list(NULL, "w", "w0", "1/nc.score"), prob = c(6, 1, 1, 1))[[1]]
  subset <- pick(list(NULL, "z > 2", "g != 'a'", "-c(1, 3)", "1:3"), prob = c(12, 2, 2, 1, 0.2))[[1]]
  predictors <- terms_over(variables, pick(1:3))
  if (runif(1) < 0.08) {
    data <- data[c("y", sample(c("x", "g", "body mass", "o", "flag"), 3))]
    variables <- c(".", sprintf("`%s`", names(data)[-1]))
    predictors <- paste(".", pick(c("+", "-", "*", ":")), terms_over(variables, 1))
    weights <- subset <- NULL
  }
  shape <- pick(c("%s", "0 + %s", "%s - 1", "-1 + %s + 1", "%s + offset(abs(y)/3)"), prob = c(10, 2, 2, 0.5, 1))
  response <- pick(c("y", "log(abs(y))", "scale(y)"), prob = c(10, 1, 0.5))
  emit_data(i, data)
  emit_case(i, data, paste(response, "~", sprintf(shape, predictors)),
            weights, subset, smaller = paste(response, "~", pick(c("1", "0", variables[1]))))
}
