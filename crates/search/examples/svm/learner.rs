//! An RBF support vector machine, as a learner that selection can try on a fold.

use std::collections::HashMap;
use std::error::Error;
use std::path::Path;

use libsvm_rs::predict::predict;
use libsvm_rs::train::svm_train;
use libsvm_rs::{SvmNode, SvmParameter, SvmProblem};
use search::select::{SelectError, Trial, grid};

/// 48 pairs of the penalty C, from 2⁻² to 2¹², and the kernel's gamma, from 2⁻¹¹ to 2⁻¹.
pub fn settings() -> Result<Vec<(f64, f64)>, SelectError> {
    grid::pairs(&grid::logarithmic(0.25..=4096.0, 8)?, &grid::logarithmic(1.0 / 2048.0..=0.5, 6)?)
}

/// Rows of features, each with the number of its class.
#[derive(Default)]
pub struct Examples {
    pub features: Vec<Vec<f64>>,
    pub classes: Vec<usize>,
}

impl Examples {
    /// Reads a CSV file with a header, numeric features, and the class in the last column.
    pub fn read(path: &Path) -> Result<Self, Box<dyn Error>> {
        let file = path.display();
        let reader = csv::ReaderBuilder::new().trim(csv::Trim::All).from_path(path);
        let (mut examples, mut class_numbers) = (Self::default(), HashMap::new());
        for record in reader.map_err(|error| format!("{file}: {error}"))?.records() {
            let record = record?;
            let line = record.position().map_or(0, csv::Position::line);
            let cells: Vec<_> = record.iter().collect();
            let [features @ .., class] = &cells[..] else { continue };
            if features.is_empty() {
                return Err(format!("{file}, line {line}: no commas, so no features").into());
            }
            let number = |cell: &&str| {
                let number = cell.parse().ok().filter(|x: &f64| x.is_finite());
                number.ok_or_else(|| format!("{file}, line {line}: `{cell}` is not a number"))
            };
            examples.features.push(features.iter().map(number).collect::<Result<_, _>>()?);
            let next = class_numbers.len();
            examples.classes.push(*class_numbers.entry(class.to_string()).or_insert(next));
        }
        Ok(examples)
    }

    /// Trains on the fold's training rows and counts the mistakes on its test rows.
    pub fn count_errors(&self, &(c, gamma): &(f64, f64), fold: &Trial) -> usize {
        // Scales come from the training rows alone, or the test rows would leak into the model.
        let scales: Vec<_> =
            (0..self.features[0].len()).map(|column| self.scale(column, fold.train)).collect();
        let instance = |row: usize| -> Vec<_> {
            (self.features[row].iter().zip(&scales).zip(1..))
                .map(|((x, (mean, spread)), index)| SvmNode { index, value: (x - mean) / spread })
                .collect()
        };
        let problem = SvmProblem {
            labels: fold.train.iter().map(|&row| self.classes[row] as f64).collect(),
            instances: fold.train.iter().map(|&row| instance(row)).collect(),
        };
        let model = svm_train(&problem, &SvmParameter { c, gamma, ..SvmParameter::default() });

        let mut errors = 0;
        for &row in fold.test {
            errors += usize::from(predict(&model, &instance(row)) != self.classes[row] as f64);
            if errors as f64 > fold.stop_above() {
                break;
            }
        }
        errors
    }

    /// A column's mean and standard deviation over `rows`; 1 for the latter if it is constant.
    fn scale(&self, column: usize, rows: &[usize]) -> (f64, f64) {
        let values = || rows.iter().map(|&row| self.features[row][column]);
        let mean = values().sum::<f64>() / rows.len() as f64;
        let variance = values().map(|x| (x - mean).powi(2)).sum::<f64>() / rows.len() as f64;
        let is_constant = values().all(|x| x == self.features[rows[0]][column]);
        (mean, if is_constant { 1.0 } else { variance.sqrt() })
    }
}
